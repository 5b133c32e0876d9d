// Following a notification's link dismisses it.
for (const link of document.querySelectorAll("#inbox [data-dismiss]")) {
  const dismissNotification = ({ button }) => {
    if (button > 1) return;
    const form = link.closest("form");
    // Without the form's idempotency key, since one page can send several.
    const body = { csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value, ids: link.dataset.dismiss, beacon: 1 };
    navigator.sendBeacon(form.action, new URLSearchParams(body));
  };
  for (const name of ["click", "auxclick"]) link.addEventListener(name, dismissNotification);
}
