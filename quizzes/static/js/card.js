// Shows how each number or expression is parsed. The server parses it, with the same code that grades it.
// Resolves once every number that has no note yet has been requested again.
const parsePendingNumbers = (() => {
  const DEBOUNCE_MS = 350;
  const RETRY_MS = 10000;
  const TIMEOUT_MS = 8000;
  const timers = new WeakMap();

  // An input has `data-unread` from an edit until the server has parsed its text.
  function showNote(input, { note, html, unreadable = false, isUnread = false }) {
    const element = document.getElementById(`${input.id}-note`);
    if (html) element.innerHTML = html; // MathML that the server wrote from the parsed tree
    else if (element.textContent !== note) element.textContent = note;
    input.setAttribute("aria-invalid", unreadable);
    input.toggleAttribute("data-unread", isUnread);
    input.dispatchEvent(new Event("read", { bubbles: true }));
  }

  function scheduleParse(input, delay) {
    clearTimeout(timers.get(input));
    timers.set(input, setTimeout(parseInput, delay, input));
  }

  async function parseInput(input) {
    clearTimeout(timers.get(input));
    const text = input.value;
    const isPending = () => input.value === text && input.isConnected && input.hasAttribute("data-unread");
    if (!isPending()) return;
    const query = new URLSearchParams({ part: input.closest("[data-part]").dataset.part, text });
    const url = `${input.closest("[data-read-url]").dataset.readUrl}?${query}`;
    const parsed = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    if (!isPending()) return;
    if (typeof parsed?.note === "string") return showNote(input, parsed);
    showNote(input, { note: "Not checked yet", isUnread: true });
    scheduleParse(input, RETRY_MS * (1 + Math.random()));
  }

  function handleInput({ target: input }) {
    if (!input.matches("[data-number]")) return;
    const isUnread = Boolean(input.closest("[data-read-url]") && input.value.trim());
    showNote(input, { note: "", isUnread });
    scheduleParse(input, DEBOUNCE_MS);
  }

  const parsePending = () => Promise.all([...document.querySelectorAll("[data-unread]")].map(parseInput));

  document.addEventListener("input", handleInput);
  document.addEventListener("filled", handleInput); // dispatched when a script sets the value
  addEventListener("online", parsePending);
  return parsePending;
})();

// The worked solution of a correct answer is seldom opened, so it is loaded lazily.
document.addEventListener(
  "toggle",
  async ({ target: details }) => {
    if (!details.open || !details.dataset.working) return;
    const response = await fetch(details.dataset.working, { redirect: "error" }).catch(() => null);
    if (!response?.ok) return; // the fallback link remains
    const working = await response.text();
    if (!details.dataset.working) return;
    delete details.dataset.working;
    details.lastElementChild.outerHTML = working;
  },
  { capture: true },
);

// Expands the optional working when a script fills one of its inputs.
document.addEventListener("filled", ({ target }) => {
  if (target.value) target.closest(".problem-working")?.setAttribute("open", "");
});
