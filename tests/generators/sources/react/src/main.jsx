import { lazy, Suspense, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes } from "react-router";
import "./style.css";

const Article = lazy(() => import("./Article.jsx"));

function Search() {
  const [found, setFound] = useState([]);
  async function search({ target: { value } }) {
    const index = await (await fetch(`/api/${"search"}.json?v=${Date.now()}`)).json();
    setFound(value ? index.filter((entry) => entry.words.includes(value)) : []);
  }
  return (
    <div role="search">
      <input type="search" placeholder="Search" onChange={search} />
      {found.map((entry) => <Link key={entry.path} to={entry.path}>{entry.title}</Link>)}
    </div>
  );
}

createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <header>
      <Link to="/">Home</Link>
      <button onClick={() => document.documentElement.classList.toggle("dark")}>Dark mode</button>
      <Search />
    </header>
    <Suspense>
      <Routes>
        <Route path="/" element={<Article />} />
        <Route path="/guide/:name" element={<Article />} />
        <Route path="*" element={<h1>Page not found</h1>} />
      </Routes>
    </Suspense>
  </BrowserRouter>,
);
