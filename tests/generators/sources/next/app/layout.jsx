import Link from "next/link";
import { DarkMode, Search } from "./widgets";
import "./style.css";

export const metadata = { title: "Lighthouse" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header><Link href="/">Home</Link> <DarkMode /> <Search /></header>
        <main>{children}</main>
      </body>
    </html>
  );
}
