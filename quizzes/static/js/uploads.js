// Sends the files of an attempt's upload parts, one at a time, and retries until the server has committed each.
// Only the server writes such a part's answer. The page learns it from a save, as it learns of other tabs' edits.

class Uploads {
  static STALL_TIMEOUT_MS = 60000; // without progress
  static REFERENCE = /^(.+) \(([\d.]+ [kM]?B)\) #([0-9a-f]{16})$/gm;

  #queue = Promise.resolve();
  #pendingCount = 0;

  // `getRevision()` is the page's revision, `refresh()` fetches the saved answers, and `onChange()` reports `isBusy`.
  constructor(form, { getRevision, refresh, onChange }) {
    Object.assign(this, { form, getRevision, refresh, onChange });
    for (const box of form.querySelectorAll("[data-upload-url]")) this.#connect(box);
  }

  static #createElement(tag, properties) {
    return Object.assign(document.createElement(tag), properties);
  }

  static #createButton(label, fileName, onclick) {
    const properties = { type: "button", className: "btn btn-secondary btn-sm", textContent: label, onclick };
    return Uploads.#createElement("button", { ...properties, ariaLabel: `${label} ${fileName}` });
  }

  static #getAddButton(box) {
    return box.querySelector("[name=files]");
  }

  get isBusy() {
    return this.#pendingCount > 0;
  }

  async waitUntilIdle() {
    while (this.isBusy) await this.#queue;
  }

  #connect(box) {
    // Outside the form, where it is not mistaken for an answer.
    const picker = Uploads.#createElement("input", { type: "file", hidden: true, accept: box.dataset.accept });
    picker.multiple = box.dataset.maxFiles > 1;
    document.body.append(picker);
    picker.onchange = () => {
      this.#addFiles(box, [...picker.files]);
      picker.value = "";
    };
    Object.assign(Uploads.#getAddButton(box), { type: "button", onclick: () => picker.click() });
    box.ondragover = (event) => event.preventDefault();
    box.ondrop = (event) => {
      event.preventDefault();
      this.#addFiles(box, [...event.dataTransfer.files]);
    };
    box.addEventListener("filled", () => this.#showFiles(box));
    this.#showFiles(box);
  }

  #showFiles(box) {
    const references = [...box.querySelector("input").value.matchAll(Uploads.REFERENCE)];
    const rows = references.map(([, name, size, token]) => {
      const row = document.createElement("li");
      row.append(
        Uploads.#createElement("i", { className: "bi bi-file-earmark-check", ariaHidden: true }),
        Uploads.#createElement("a", { href: box.dataset.downloadUrl.replace("TOKEN", token), textContent: name, download: "" }),
        Uploads.#createElement("span", { className: "part-help", textContent: `${size}, saved` }),
        Uploads.#createButton("Remove", name, () => {
          Uploads.#getAddButton(box).focus();
          this.#enqueue(box, name, { remove: token });
        }),
      );
      return row;
    });
    box.querySelector(".upload-list").replaceChildren(...rows);
    const isReplacing = rows.length && box.dataset.maxFiles === "1";
    Uploads.#getAddButton(box).lastElementChild.textContent = isReplacing ? "Replace the file" : "Add a file";
  }

  #addFiles(box, files) {
    for (const row of box.querySelectorAll(".upload-failed")) row.remove();
    const maxFiles = Number(box.dataset.maxFiles);
    if (files.length > maxFiles) {
      return this.#showFailure(box, `Choose ${maxFiles === 1 ? "one file" : `${maxFiles} files at most`}.`);
    }
    for (const file of files) {
      // Checked here too, so that a large file is refused before it is sent.
      if (file.size > box.dataset.maxMegabytes * 2 ** 20) {
        this.#showFailure(box, `“${file.name}” is larger than the limit of ${box.dataset.maxMegabytes} MB.`);
        continue;
      }
      const key = crypto.getRandomValues(new Uint32Array(3)).join("-");
      this.#enqueue(box, file.name, { name: file.name, key, revision: this.getRevision() }, file);
    }
  }

  #showFailure(box, message) {
    const row = Uploads.#createElement("div", { className: "upload-failed field-error" });
    const dismiss = () => {
      row.remove();
      Uploads.#getAddButton(box).focus();
      this.onChange();
    };
    row.append(`Not saved. ${message} `, Uploads.#createButton("Dismiss", "this message", dismiss));
    box.querySelector(".upload-transfers").append(row);
    this.onChange();
  }

  #enqueue(box, name, parameters, file) {
    const row = Uploads.#createElement("div", { className: "upload-pending" });
    const status = Uploads.#createElement("span", { textContent: `${file ? "Uploading" : "Removing"} ${name}…` });
    const progress = Uploads.#createElement("progress", { ariaLabel: name });
    const controller = new AbortController();
    row.append(status, progress, Uploads.#createButton("Cancel", name, () => controller.abort()));
    box.querySelector(".upload-transfers").append(row);
    const url = `${box.dataset.uploadUrl}?${new URLSearchParams(parameters)}`;
    const showRetry = (cause) => (status.textContent = `${name} is not saved yet: ${cause}. Trying again…`);
    // Read now, since a browser cannot send a file that was edited after it was chosen.
    const content = file?.arrayBuffer().catch(() => null);
    this.#pendingCount += 1;
    this.onChange();
    this.#queue = this.#queue.then(async () => {
      const body = await content;
      const reply =
        body === null
          ? { error: `“${name}” could not be read. Choose it again.` }
          : await Uploads.#sendWithRetries(url, body, controller.signal, progress, showRetry);
      if (reply.error) this.#showFailure(box, reply.error);
      this.#pendingCount -= 1;
      await this.refresh();
      row.remove();
      this.onChange();
    });
  }

  // Resolves to the server's reply, or to {} once `signal` is aborted.
  static async #sendWithRetries(url, body, signal, progress, showRetry) {
    for (let failureCount = 1; !signal.aborted; failureCount += 1) {
      const { status, response } = await Uploads.#send(url, body, signal, progress);
      // A captive portal also responds with 200, so only these fields count as a reply.
      if (response?.is_saved || response?.error) return response;
      if (status === 413) return { error: "The server does not take a file of that size." };
      const causes = { 403: "you have been signed out", 404: "you have been signed out", 429: "the server is busy" };
      showRetry(causes[status] ?? "the server cannot be reached");
      const delay = (0.5 + Math.random() / 2) * Math.min(1000 * failureCount, 5000);
      if (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, delay));
    }
    return {};
  }

  // Resolves to the finished request. `fetch` does not report the progress of an upload.
  static #send(url, body, signal, progress) {
    const request = new XMLHttpRequest();
    let stallTimer;
    const restartTimer = () => {
      clearTimeout(stallTimer);
      stallTimer = setTimeout(() => request.abort(), Uploads.STALL_TIMEOUT_MS);
    };
    request.open("POST", url);
    request.responseType = "json";
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-CSRFToken", Autosave.getCsrfToken());
    request.upload.onprogress = ({ loaded, total }) => {
      if (total) progress.value = loaded / total;
      restartTimer();
    };
    signal.onabort = () => request.abort();
    restartTimer();
    return new Promise((resolve) => {
      request.onloadend = () => resolve(request);
      request.send(body);
    }).finally(() => clearTimeout(stallTimer));
  }
}
