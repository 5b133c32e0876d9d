// The running total and the keyboard shortcuts of the marking page.
{
  const form = document.getElementById("mark");
  const itemList = form.querySelector(".rubric-items");
  const { adjustment, comment, reply } = form.elements;

  function showTotal() {
    const checked = [...itemList.querySelectorAll(":checked")];
    const itemSum = checked.reduce((sum, input) => sum + Number(input.dataset.hundredths), 0);
    const extra = Number(adjustment.value.replace(",", ".").replace(/[−–]/, "-"));
    const total = Math.round((Number(itemList.dataset.start) + extra) * 100 + itemSum) / 100;
    const hasTotal = (checked.length || adjustment.value.trim()) && Number.isFinite(total);
    form.querySelector("output").value = hasTotal ? Math.min(Math.max(total, 0), itemList.dataset.outOf) : "–";
  }

  function handleItemChange({ target }) {
    for (const input of itemList.querySelectorAll(":checked")) {
      if (target.checked && (input.value === "none") !== (target.value === "none")) input.checked = false;
    }
    showTotal();
  }

  function handleKey(event) {
    const { key, target } = event;
    const isTyping = target.matches("textarea, [type=text]");
    const hasModifier = event.ctrlKey || event.metaKey;
    if (key === "Enter" && (hasModifier || !target.matches("a, button, summary, textarea"))) {
      event.preventDefault();
      if (!event.repeat) form.requestSubmit();
    } else if (itemList && key === "Escape" && isTyping) {
      itemList.focus({ preventScroll: true });
    } else if (itemList && !(isTyping || hasModifier || event.altKey || event.repeat)) {
      const field = { a: adjustment, c: comment ?? reply }[key.toLowerCase()];
      const control = form.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
      if (!field && !control) return;
      event.preventDefault();
      // Moved off any link that was clicked, so that Enter saves.
      (field ?? itemList).focus({ preventScroll: !field });
      control?.click();
    }
  }

  document.addEventListener("keydown", handleKey);
  if (itemList) {
    itemList.addEventListener("change", handleItemChange);
    adjustment.addEventListener("input", showTotal);
    for (const hint of form.querySelectorAll(".shortcuts")) hint.hidden = false;
    showTotal();
  }
}
