"use client";
import Link from "next/link";
import { useState } from "react";

export function DarkMode() {
  return <button onClick={() => document.documentElement.classList.toggle("dark")}>Dark mode</button>;
}

export function Search() {
  const [found, setFound] = useState([]);
  async function search({ target: { value } }) {
    const index = await (await fetch("/search.json")).json();
    setFound(value ? index.filter((entry) => entry.words.includes(value)) : []);
  }
  return (
    <div role="search">
      <input type="search" placeholder="Search" onChange={search} />
      {found.map((entry) => <Link key={entry.path} href={entry.path}>{entry.title}</Link>)}
    </div>
  );
}

export function Tabs({ texts }) {
  const [shown, show] = useState(Object.keys(texts)[0]);
  return (
    <div>
      {Object.keys(texts).map((label) => <button key={label} role="tab" onClick={() => show(label)}>{label}</button>)}
      <p role="tabpanel">{texts[shown]}</p>
    </div>
  );
}
