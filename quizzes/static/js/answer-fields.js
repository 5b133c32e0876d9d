// Reads and writes the answers in a form of problem cards. An answer is text, or a list of texts.

class AnswerFields {
  constructor(form) {
    this.form = form;
  }

  static isCheckable(control) {
    return ["radio", "checkbox"].includes(control.type);
  }

  // Whether `control` is one element of a list answer, and so is edited separately from the others.
  static isCell(control) {
    return control.matches("select, table input");
  }

  static getDefaultValue(control) {
    if (!control.options) return control.defaultValue;
    return [...control.options].find((option) => option.defaultSelected)?.value ?? "";
  }

  // Return `answer` with one input's `value` applied: at `index`, or to all of it if `index` is null.
  static applyInput(answer, { index, value }) {
    if (index === null) return value;
    const cells = [answer ?? []].flat();
    cells[index] = value;
    return Array.from(cells, (cell) => cell ?? "");
  }

  getPart(field) {
    return this.form.querySelector(`.part [name="${CSS.escape(field)}"]`)?.closest(".part");
  }

  listControls(container) {
    return [...container.querySelectorAll(".part :is(input, select, textarea)")];
  }

  // The controls whose values differ from those that the page was served with.
  listEditedControls() {
    return this.listControls(this.form).filter((control) =>
      AnswerFields.isCheckable(control)
        ? control.checked !== control.defaultChecked
        : control.value !== AnswerFields.getDefaultValue(control),
    );
  }

  getAnswer(part, { isDefault = false } = {}) {
    const controls = this.listControls(part);
    const values = controls
      .filter((control) => !AnswerFields.isCheckable(control) || control[isDefault ? "defaultChecked" : "checked"])
      .map((control) => (isDefault ? AnswerFields.getDefaultValue(control) : control.value));
    return controls[0].type === "checkbox" || AnswerFields.isCell(controls[0]) ? values : (values[0] ?? "");
  }

  // The answers that the page was served with, by field.
  getDefaultAnswers() {
    const parts = [...this.form.querySelectorAll(".part")];
    return Object.fromEntries(
      parts.map((part) => [this.listControls(part)[0].name, this.getAnswer(part, { isDefault: true })]),
    );
  }

  // What an input event on `control` has changed: { field, index, value }.
  getInput(control) {
    const part = control.closest(".part");
    return AnswerFields.isCell(control)
      ? { field: control.name, index: this.listControls(part).indexOf(control), value: control.value }
      : { field: control.name, index: null, value: this.getAnswer(part) };
  }

  // Returns whether any control changed.
  setAnswer(part, answer) {
    const values = [answer].flat();
    let hasChanged = false;
    this.listControls(part).forEach((control, index) => {
      const [property, value] = AnswerFields.isCheckable(control)
        ? ["checked", values.includes(control.value)]
        : ["value", values[index] ?? ""];
      if (control[property] === value) return;
      control[property] = value;
      control.dispatchEvent(new Event("filled", { bubbles: true }));
      hasChanged = true;
    });
    return hasChanged;
  }
}
