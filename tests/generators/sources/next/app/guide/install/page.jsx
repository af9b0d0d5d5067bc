import Image from "next/image";
import Link from "next/link";
import { Tabs } from "../../widgets";

export default function Install() {
  return (
    <>
      <h1>Installing</h1>
      <Image alt="The tower" src="/tower.png" width={120} height={90} />
      <Tabs texts={{ Linux: "Run the shell script.", Windows: "Run the installer." }} />
      <p>Then read <Link href="/guide/usage">how to use it</Link>.</p>
    </>
  );
}
