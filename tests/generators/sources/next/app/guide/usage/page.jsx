import Link from "next/link";

export default function Usage() {
  return (
    <>
      <h1>Using the lamp</h1>
      <p>Light the lamp at dusk, and turn it off at dawn. The <Link href="/guide/glossary">glossary</Link> explains the words.</p>
    </>
  );
}
