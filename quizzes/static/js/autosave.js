// Sends an attempt's edits to the server, and keeps them in an EditStore until the server has committed them.
// A message is { revision, tab, edits, changes, inputs }. Sending one twice, or late, is harmless.

class Autosave {
  static TIMEOUT_MS = 15000;

  // `savedAnswers` are the server's answers at `revision`, by field.
  constructor({ saveUrl, drafts }, revision, savedAnswers = {}) {
    this.url = saveUrl;
    this.store = new EditStore(drafts);
    this.revision = revision;
    this.savedAnswers = savedAnswers;
  }

  // Read from the cookie, since signing in again replaces the token that the page was served with.
  static getCsrfToken() {
    return document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
  }

  static serialize(message) {
    return JSON.stringify(message, (_, value) => value?.toWellFormed?.() ?? value);
  }

  // Whether any tab of this browser, open or closed, has pending edits.
  get hasUnsent() {
    return this.store.listPending().length > 0;
  }

  // Whether another tab, or this one before a reload, has seen a later revision.
  get isStale() {
    return this.store.revision > this.revision;
  }

  addEdit(input) {
    this.store.add(input, this.revision);
  }

  // The saved answers with `edits` applied, by field.
  getAnswers(edits = this.store.listPending()) {
    const answers = { ...this.savedAnswers };
    for (const edit of edits) answers[edit.field] = AnswerFields.applyInput(answers[edit.field], edit);
    return answers;
  }

  // The pending edits, in one list for each writer. Usually there is one writer, or none.
  listBatches() {
    const edits = this.store.listPending();
    const writers = [...new Set(edits.map((edit) => edit.writer))];
    return writers.map((writer) => edits.filter((edit) => edit.writer === writer));
  }

  buildMessage(edits = this.listBatches().at(-1) ?? []) {
    const answers = this.getAnswers(edits);
    const message = { revision: this.revision, tab: edits[0]?.writer ?? "", edits: 0, changes: {}, inputs: {} };
    for (const { field, index, revision, sequence } of edits) {
      message.edits = Math.max(message.edits, sequence);
      message.changes[field] = answers[field];
      (message.inputs[field] ??= []).push({ index, revision, sequence });
    }
    return message;
  }

  // Resolves to the server's last reply, plus `hasRejectedEdits`. Rejects with an error with an `errorKind`.
  async sendPending() {
    const batches = this.listBatches();
    let reply;
    let hasRejectedEdits = false;
    for (const edits of batches.length ? batches : [[]]) {
      reply = await this.sendBatch(edits);
      hasRejectedEdits ||= Object.keys(reply.refused).length > 0;
    }
    return { ...reply, hasRejectedEdits };
  }

  async sendBatch(edits) {
    const message = this.buildMessage(edits);
    const revisionBefore = this.store.revision;
    const reply = await this.postMessage(message);
    // A page that shows a replaced problem must keep its stale revision.
    if (!reply.is_reissued) this.revision = reply.revision;
    Object.assign(this.savedAnswers, message.changes, reply.newer);
    // Set before the edits are removed, so that a page which finds none of them knows that it is stale.
    // It may decrease, as after a restore from a backup, but not below that of a reply received meanwhile.
    const revisionNow = this.store.revision;
    this.store.revision = Math.max(reply.revision, revisionNow > revisionBefore ? revisionNow : 0);
    for (const edit of edits) {
      // Once the attempt is over, the receipt reports what came late.
      if (edit.field in reply.refused && !reply.is_over && !this.isSaved(edit)) this.store.reject(edit);
      else this.store.remove(edit);
    }
    return reply;
  }

  isSaved({ field, index, value }) {
    const answer = this.savedAnswers[field];
    return JSON.stringify(index === null ? answer : ([answer].flat()[index] ?? "")) === JSON.stringify(value);
  }

  async postMessage(draft, options = {}) {
    const createError = (errorKind, message) => Object.assign(new Error(message), { errorKind });
    let response;
    try {
      response = await fetch(this.url, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": Autosave.getCsrfToken() },
        body: Autosave.serialize(draft),
        redirect: "manual",
        signal: AbortSignal.timeout(Autosave.TIMEOUT_MS),
        ...options,
      });
    } catch {
      throw createError("offline");
    }
    if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) throw createError("signed-out");
    // A captive portal also responds with 200, so only a revision counts as an acknowledgement.
    const reply = await response.json().catch(() => ({}));
    if (reply.error) throw createError("rejected", reply.error);
    if (!response.ok || !Number.isInteger(reply.revision)) throw createError("offline");
    return reply;
  }

  // Sends the pending edits on pagehide. They stay stored, since no reply will be received.
  sendOnUnload() {
    for (const edits of this.listBatches()) {
      this.postMessage(this.buildMessage(edits), { keepalive: true }).catch(() => {});
    }
  }
}
