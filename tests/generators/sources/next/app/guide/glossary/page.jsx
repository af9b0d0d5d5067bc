export default function Glossary() {
  return (
    <>
      <h1>Glossary</h1>
      <p>The zanzibar lens throws its beam for twenty miles.</p>
    </>
  );
}
