import { useEffect, useState } from "react";
import { Link, useParams } from "react-router";

function Tabs({ texts }) {
  const [shown, show] = useState(Object.keys(texts)[0]);
  return (
    <div>
      {Object.keys(texts).map((label) => <button key={label} role="tab" onClick={() => show(label)}>{label}</button>)}
      <p role="tabpanel">{texts[shown]}</p>
    </div>
  );
}

export default function Article() {
  const { name = "home" } = useParams();
  const [article, setArticle] = useState();
  useEffect(() => {
    fetch(`/api/articles/${name}.json`).then((response) => response.json()).then(setArticle);
  }, [name]);
  if (!article) return <p>Loading</p>;
  return (
    <main>
      <title>{article.title}</title>
      <h1>{article.title}</h1>
      {article.image && <img alt="The tower" src={`/${article.image}.png`} />}
      {article.tabs && <Tabs texts={article.tabs} />}
      <p>{article.text}</p>
      {article.next && <Link to={`/guide/${article.next.name}`}>{article.next.text}</Link>}
    </main>
  );
}
