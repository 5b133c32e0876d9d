// Auto-submits the form. One that opens a new window needs a click, unless this is the top-level window.
const redirectForm = document.querySelector("form[data-onward]");
if (redirectForm && (!redirectForm.target || window.top === window.self)) {
  redirectForm.target = "";
  redirectForm.submit();
}

// An LMS accepts each launch once, so a second click could only fail.
redirectForm?.addEventListener("submit", () => {
  redirectForm.querySelector("button").disabled = true;
  document.getElementById("opened")?.removeAttribute("hidden");
});

// Dynamic registration ends when the tool asks the LMS to close its window. The message carries no data.
document.getElementById("close-registration")?.addEventListener("click", () => {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
