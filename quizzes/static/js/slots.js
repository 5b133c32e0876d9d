// Points typed on the Problems tab are saved before a link leaves the page.
{
  const form = document.getElementById("slots");
  let hasUnsavedInput = "unsaved" in form.dataset;

  form.addEventListener("input", () => (hasUnsavedInput = true));
  form.addEventListener("submit", () => (hasUnsavedInput = false));
  addEventListener("beforeunload", (event) => hasUnsavedInput && event.preventDefault());

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    const opensNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    // The user has not yet accepted what a rejected form shows, so a link does not save it.
    if (!link || !hasUnsavedInput || opensNewTab || "unsaved" in form.dataset) return;
    event.preventDefault();
    if (!form.reportValidity()) return;
    form.elements.next.value = link.getAttribute("href");
    form.requestSubmit();
  });
  addEventListener("pageshow", () => (form.elements.next.value = ""));
}
