// Clicking a previous comment fills the form with that comment and, without a rubric, its points.
for (const list of document.querySelectorAll(".usual")) {
  list.hidden = false;
  list.addEventListener("click", (event) => {
    const choice = event.target.closest("[data-comment]");
    if (!choice) return;
    const { points, comment } = choice.form.elements;
    if (points) points.value = choice.dataset.points;
    comment.value = choice.dataset.comment;
    (points ?? choice.form.querySelector(".rubric-items")).focus();
  });
}
