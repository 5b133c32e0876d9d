// An attempt's unacknowledged and rejected edits, shared through local storage by all tabs of a browser.
// An edit is { writer, sequence, revision, field, index, value, isRefused }. The tabs share one writer id and
// one sequence, so the server applies their edits in the order typed, whichever tab sends them.
// Local storage has no locks, so each edit has its own key: removing one cannot race with adding another.

class EditStore {
  #pageEdits = new Map(); // this page's edits, kept in memory until acknowledged in case storage fails
  #sequence = 0;
  #isPrivate = false;

  constructor(name) {
    this.prefix = `${name} `;
    this.writer = this.#read("writer")?.id;
    this.#migrateDrafts();
  }

  static getId({ writer, sequence, field }) {
    return `edit ${writer} ${sequence} ${field}`;
  }

  static #getInputId({ field, index }) {
    return `${index} ${field}`;
  }

  static #createWriterId() {
    return [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
  }

  // Storage can be full or disabled. The page then holds the only copy, and warns before it closes.
  static #useStorage(action) {
    try {
      return action(localStorage);
    } catch {
      return undefined;
    }
  }

  #read(name) {
    return EditStore.#useStorage((storage) => JSON.parse(storage.getItem(this.prefix + name)));
  }

  // Returns whether it succeeded.
  #write(name, value) {
    return EditStore.#useStorage((storage) => storage.setItem(this.prefix + name, JSON.stringify(value)) ?? true);
  }

  #delete(name) {
    EditStore.#useStorage((storage) => storage.removeItem(this.prefix + name));
  }

  #listNames() {
    const keys = EditStore.#useStorage(Object.keys) ?? [];
    return keys.filter((key) => this.ownsKey(key)).map((key) => key.slice(this.prefix.length));
  }

  // Releases up to 0.2.0 stored one draft of whole answers for each tab.
  #migrateDrafts() {
    for (const name of this.#listNames()) {
      const { tab, edits, revision, changes } = this.#read(name) ?? {};
      if (!changes) continue;
      this.#delete(name);
      for (const [field, value] of Object.entries(changes)) {
        this.#put({ writer: tab, sequence: edits, revision, field, index: null, value });
      }
    }
  }

  #put(edit) {
    this.#pageEdits.set(EditStore.getId(edit), edit);
    return this.#write(EditStore.getId(edit), edit);
  }

  ownsKey(key) {
    return Boolean(key?.startsWith(this.prefix));
  }

  // The highest revision that any tab has been sent.
  get revision() {
    return this.#read("revision") ?? 0;
  }

  set revision(revision) {
    this.#write("revision", revision);
  }

  // The latest edit of each input by each writer, with this page's writer last.
  listEdits() {
    const edits = new Map(this.#pageEdits);
    for (const name of this.#listNames()) {
      const edit = name.startsWith("edit ") && this.#read(name);
      if (edit && !edits.get(name)?.isRefused) edits.set(name, edit);
      if (edit?.isRefused) this.#pageEdits.delete(name);
    }
    const isCurrentWriter = (edit) => edit.writer === this.writer;
    const latestEdits = new Map();
    const compareEdits = (a, b) => isCurrentWriter(a) - isCurrentWriter(b) || a.sequence - b.sequence;
    for (const edit of [...edits.values()].sort(compareEdits)) {
      const key = `${edit.writer} ${EditStore.#getInputId(edit)}`;
      if (latestEdits.has(key)) this.remove(latestEdits.get(key));
      latestEdits.set(key, edit);
    }
    return [...latestEdits.values()];
  }

  listPending() {
    return this.listEdits().filter((edit) => !edit.isRefused);
  }

  listRejected() {
    return this.listEdits().filter((edit) => edit.isRefused);
  }

  add({ field, index, value }, revision) {
    const inputId = EditStore.#getInputId({ field, index });
    const replacedEdits = this.listEdits().filter((other) => EditStore.#getInputId(other) === inputId);
    const buildEdit = () => ({ writer: this.writer, sequence: ++this.#sequence, revision, field, index, value });
    if (this.#isPrivate || !this.#addShared(buildEdit)) {
      // Other tabs can no longer follow this page's sequence, so it becomes a separate writer.
      if (!this.#isPrivate) this.writer = EditStore.#createWriterId();
      this.#isPrivate = true;
      this.#put(buildEdit());
    }
    for (const replaced of replacedEdits) this.remove(replaced);
  }

  // Returns false if storage is unusable, was cleared, or holds another tab's writer id.
  #addShared(buildEdit) {
    const shared = this.#read("writer");
    if (this.writer && this.writer !== shared?.id) return false;
    this.writer ??= shared?.id ?? EditStore.#createWriterId();
    this.#sequence = Math.max(this.#sequence, shared?.sequence ?? 0);
    const edit = buildEdit();
    const isStored = this.#put(edit) && this.#write("writer", { id: this.writer, sequence: edit.sequence });
    if (!isStored) this.remove(edit);
    return isStored;
  }

  // Keep `edit` as a notice, unless it was replaced while its request was in flight.
  reject(edit) {
    const id = EditStore.getId(edit);
    if (this.listEdits().some((other) => EditStore.getId(other) === id)) this.#put({ ...edit, isRefused: true });
  }

  remove(edit) {
    this.#pageEdits.delete(EditStore.getId(edit));
    this.#delete(EditStore.getId(edit));
  }

  // Call once the attempt is over.
  deleteCounters() {
    this.#delete("writer");
    this.#delete("revision");
  }
}
