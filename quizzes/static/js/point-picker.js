// The points of a plot are radio buttons, which work without this script. It picks the point nearest to a
// click or tap, since a finger is larger than a point, and says which one is picked.
{
  const MAX_DISTANCE_PX = 36;

  function measureDistance(label, { clientX, clientY }) {
    const { x, y, width, height } = label.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  }

  document.addEventListener("click", (event) => {
    const plot = event.target.closest?.("[data-point-picker] .plot-body");
    if (!plot || event.target.matches("input")) return;
    event.preventDefault(); // or the label on top would win over a nearer one
    const [nearest] = [...plot.querySelectorAll("label")]
      .map((label) => ({ input: label.control, distance: measureDistance(label, event) }))
      .sort((first, second) => first.distance - second.distance);
    if (nearest.distance > MAX_DISTANCE_PX) return;
    nearest.input.focus({ preventScroll: true });
    nearest.input.click();
  });

  function describePick(picker) {
    const label = picker?.querySelector(":checked")?.ariaLabel;
    if (label) picker.querySelector("[data-picked]").textContent = `Picked: ${label.replace("The", "the")}.`;
  }

  for (const type of ["input", "filled"]) {
    document.addEventListener(type, ({ target }) => describePick(target.closest?.("[data-point-picker]")));
  }
  document.querySelectorAll("[data-point-picker]").forEach(describePick);
}
