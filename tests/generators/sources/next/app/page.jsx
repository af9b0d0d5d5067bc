import Link from "next/link";

export default function Home() {
  return (
    <>
      <h1>Lighthouse</h1>
      <p>A manual for keepers. Begin with <Link href="/guide/install">the installation</Link>.</p>
    </>
  );
}
