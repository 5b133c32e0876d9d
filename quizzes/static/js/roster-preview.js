// Applies a selected encoding at once, and keeps the total to drop equal to the number of checked boxes.
{
  const updateDropCount = () => {
    const count = document.querySelectorAll("[name=drop]:checked").length;
    document.getElementById("drop-count")?.replaceChildren(count);
  };
  addEventListener("change", ({ target }) => {
    if (target.name === "encoding") target.form.requestSubmit();
    updateDropCount();
  });
  addEventListener("pageshow", updateDropCount);
}
