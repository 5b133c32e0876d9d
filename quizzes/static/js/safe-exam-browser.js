// Reports Safe Exam Browser's Config Key through its JavaScript API. On macOS and iOS it sends no header.
{
  const form = document.getElementById("seb-launch");
  const security = window.SafeExamBrowser?.security;

  // Global and named, because some versions call the callback by its name.
  var reportSebConfigKey = async function reportSebConfigKey() {
    const body = new FormData(form);
    body.set("url", location.href);
    body.set("key", security.configKey);
    const reply = await fetch(form.action, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => null);
    if (reply?.is_valid) location.replace(form.dataset.next);
    else document.getElementById(reply ? "seb-mismatch" : "seb-offline").hidden = false;
  };

  // Until it is updated, the key is empty or ":".
  if (security?.configKey?.length > 1) reportSebConfigKey();
  else security?.updateKeys(reportSebConfigKey);
}
