// The fixed artwork of pages: alignment markers, and the blocks of answer sheets. Each is compiled to a PDF
// of its own, which a document stores once however many pages show it.
#let form = json(bytes(sys.inputs.form))
#let mm(length) = length * 1mm
#set page(width: mm(form.width + 2 * form.bleed), height: mm(form.height + 2 * form.bleed), margin: mm(form.bleed), fill: none)
#set text(font: "DejaVu Sans Mono")
#let place-at(x, y, body) = place(dx: mm(x), dy: mm(y), body)
#let place-centred(x, y, body) = place-at(x - 3, y - 3, box(width: 6mm, height: 6mm, align(center + horizon, body)))

#for (x, y, size, pixels) in form.markers {
  let step = mm(size / pixels.len())
  place-at(x, y, curve(fill: black, ..for (row, values) in pixels.enumerate() {
    for (column, value) in values.enumerate().filter(((_, value)) => value == 0) {
      let corners = ((0, 0), (1, 0), (1, 1), (0, 1)).map(((right, down)) => ((column + right) * step, (row + down) * step))
      (curve.move(corners.first()), ..corners.slice(1).map(curve.line), curve.close())
    }
  }))
}
#if form.markers == () { place-at(0, 0, rect(width: mm(form.width), height: mm(form.height), stroke: 0.35mm)) }
#for (x1, y1, x2, y2) in form.rules { place(line(start: (mm(x1), mm(y1)), end: (mm(x2), mm(y2)), stroke: 0.12mm)) }
#for (x, y, radius, symbol) in form.bubbles {
  place-at(x - radius, y - radius, circle(radius: mm(radius), stroke: 0.2mm))
  place-centred(x, y, text(size: 5.5pt, fill: luma(135), symbol))
}
#for (x, y, letter) in form.letters { place-centred(x, y, text(size: 6pt, letter)) }
