// Sends the edits still pending when the attempt ended, for staff review, and shows those that are not graded.
{
  const { dataset } = document.getElementById("receipt");
  const autosave = new Autosave(dataset, Number(dataset.revision));

  function showUnsavedEdits() {
    const edits = autosave.store.listEdits();
    const notice = document.getElementById("unsaved");
    notice.hidden = !edits.length;
    notice.querySelector("span").textContent = edits
      .map(({ field, value }) => `“${[value].flat().join("; ")}” in problem ${parseInt(field)}`)
      .join(", ");
  }

  async function sendPendingEdits() {
    // After a failure they stay stored for the next visit.
    const reply = autosave.hasUnsent && (await autosave.sendPending().catch(() => null));
    if (reply?.hasRejectedEdits) document.getElementById("late").hidden = false;
    autosave.store.deleteCounters();
    showUnsavedEdits();
  }

  addEventListener("online", sendPendingEdits);
  sendPendingEdits();
}
