// Keeps an attempt page's clarifications current. Each stays in the sticky header until the student presses OK.

class Clarifications {
  constructor() {
    this.list = document.getElementById("clarifications");
    this.banner = document.getElementById("new-clarifications");
    this.readIds = new Set(this.accessStorage((key) => sessionStorage.getItem(key))?.split(" "));
    this.isLoading = false;
    this.banner.querySelector("button").addEventListener("click", () => {
      for (const message of this.listMessages()) this.readIds.add(message.dataset.id);
      this.accessStorage((key) => sessionStorage.setItem(key, [...this.readIds].join(" ")));
      this.showBanner();
    });
    this.showBanner();
  }

  // Where storage is blocked, a reload shows the messages as new again.
  accessStorage(operation) {
    try {
      return operation(this.list.dataset.url);
    } catch {
      return null;
    }
  }

  // `revision` is from the reply to a save. After a failure, the next reply tries again.
  async update(revision) {
    const shownRevision = Number(this.list.firstElementChild.dataset.clarificationRevision);
    if (revision === shownRevision || this.isLoading) return;
    this.isLoading = true;
    const html = await fetch(this.list.dataset.url, { signal: AbortSignal.timeout(Autosave.TIMEOUT_MS) })
      .then((response) => response.text())
      .catch(() => "");
    this.isLoading = false;
    const loaded = new DOMParser().parseFromString(html, "text/html").querySelector("[data-clarification-revision]");
    if (!loaded) return;
    this.list.replaceChildren(loaded);
    this.showBanner();
  }

  listMessages() {
    return [...this.list.querySelectorAll(".clarification")];
  }

  showBanner() {
    for (const message of this.listMessages()) message.hidden = !this.readIds.has(message.dataset.id);
    const unread = this.listMessages().filter((message) => message.hidden);
    const copies = unread.map((message) => Object.assign(message.cloneNode(true), { hidden: false }));
    this.banner.firstElementChild.replaceChildren(...copies);
    this.banner.hidden = !unread.length;
  }
}
