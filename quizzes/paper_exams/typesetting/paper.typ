// The page design of papers and keys. Lengths come from page_geometry.py, and text arrives as strings.
#let config = json("config.json")
#let (frame-width, frame-height) = config.frame.map(length => length * 1mm)
#let (page-width, page-height) = config.page.map(length => length * 1mm)
#let (left-edge, top-edge) = ((page-width - frame-width) / 2, (page-height - frame-height) / 2)
#let text-inset = 5mm
#let text-width = frame-width - 2 * text-inset

#let note(body) = text(size: 9pt, fill: luma(60), body)
#let box-name(name) = box(stroke: 0.4pt + luma(120), inset: (x: 3pt), outset: (y: 2.5pt), note(name)) + h(4pt)
#let plot(path) = box(inset: 1mm, image(path, width: 84mm))
#let picture(path, alt) = block(image(path, alt: alt, width: 120mm, height: 65mm, fit: "contain"))

// Scales content down to the text width. Clipping would hide data.
#let fit-width(body) = layout(area => {
  let width = measure(body).width
  if width <= area.width { body } else { scale(area.width / width * 100%, reflow: true, block(width: width, body)) }
})
#let listing(source) = block(breakable: false, fit-width(text(size: 10pt, raw(source, block: true))))

#let data-table(caption, alignments, head, cells, is-long: false) = {
  let count = alignments.len()
  let draw(cells) = table(
    columns: count, align: alignments.map(side => side + horizon), stroke: none, inset: (_, row) => (x: 6pt, y: if row == 0 { 4pt } else { 3.2pt }),
    ..if head != () { (table.header(..head.map(strong)), table.hline(stroke: 0.5pt)) },
    ..cells,
  )
  if caption != none { block(sticky: true, below: 0.5em, emph(caption)) }
  set text(size: 8.5pt) if is-long
  if not is-long {
    block(breakable: false, if left in alignments.slice(1) or count < 7 { draw(cells) } else { fit-width(draw(cells)) })
  } else { context {
    let rows = cells.chunks(count)
    let width = measure(draw(cells.slice(0, calc.min(cells.len(), 50 * count)))).width
    let stack-count = calc.clamp(calc.floor((text-width + 5mm) / (width + 6mm)), 1, calc.min(6, calc.ceil(rows.len() / 8)))
    for section in rows.chunks(40 * stack-count) {
      let stacks = section.chunks(calc.ceil(section.len() / stack-count)).map(stack => draw(stack.join()))
      block(breakable: false, if stack-count == 1 and left not in alignments { fit-width(stacks.first()) } else {
        grid(columns: stacks.len(), column-gutter: 5mm, ..stacks)
      })
    }
  } }
}

// Options that are figures stand in two columns, and may take more than a page.
#let part(name, points, prompt, options, response, has-figures: false) = block(breakable: has-figures and options.len() > 4, grid(
  columns: (9mm, 1fr, auto), column-gutter: (0mm, 3mm),
  strong(name),
  {
    set par(spacing: 0.7em)
    prompt
    if options != () {
      parbreak()
      grid(
        columns: (6mm, 1fr) * if has-figures { 2 } else { 1 }, row-gutter: 0.6em,
        ..options.map(((letter, body)) => (strong(letter), {
          show image: picture => if has-figures { fit-width(picture) } else { picture }
          body
        })).join(),
      )
    }
    parbreak()
    response
  },
  note(points),
))

#let problem(title, points, statement, exhibits, parts) = {
  block(sticky: true, above: 1.8em, text(size: 12pt, strong(title)) + h(1fr) + note(points))
  block(sticky: true, statement)
  exhibits
  parts.join()
}

#let place-in-frame(x, y, body) = place(top + left, dx: left-edge + x * 1mm, dy: top-edge + y * 1mm, body)

// Markers, QR code, owner and page label. `codes` maps each page label to the path of its QR code.
#let draw-page-frame(paper, label) = {
  assert(label in paper.codes, message: "page limit exceeded")
  place-in-frame(0, 0, image("markers.pdf"))
  place-in-frame(config.qr_x, 0, image(paper.codes.at(label), width: config.qr_size * 1mm))
  place-in-frame(12, 0.5, block(width: (config.qr_x - 17) * 1mm, height: 18mm, clip: true, inset: (top: 0.5mm), {
    set par(spacing: 0.65em)
    text(font: "DejaVu Sans Mono", size: 13pt, strong(paper.code))
    h(1em)
    text(size: 9pt, paper.title)
    parbreak()
    if paper.owner == none {
      v(4mm)
      [Name #box(width: 3fr, line(length: 100%, stroke: 0.4pt)) Student ID #box(width: 1.4fr, line(length: 100%, stroke: 0.4pt))]
    } else { strong(paper.owner) }
  }))
  place-in-frame(0, config.frame.last() - 5, box(width: frame-width, align(center, note[#paper.code · page #label])))
}

#let draw-block((name, x, y, path)) = {
  place-in-frame(x, y - 2.9, text(size: 8pt, top-edge: 2.1mm, name))
  place-in-frame(x - config.bleed, y - config.bleed, image(path))
}

// A paper fills whole sheets, and each answer sheet has its own, so that no ink shows through from the back.
#let typeset-paper(paper, sheets, body) = {
  set page(
    margin: (x: left-edge + text-inset, top: top-edge + 23mm, bottom: top-edge + 11mm),
    background: context draw-page-frame(paper, "Q" + str(here().page() - locate(label(paper.code)).page() + 1)),
  )
  [#metadata(none)#label(paper.code)]
  body
  align(center, note[End of the questions])
  pagebreak(to: "odd")
  for (label, blocks) in sheets {
    page(background: draw-page-frame(paper, label) + blocks.map(draw-block).join() + place-in-frame(0, 20, block(
      width: frame-width,
      text(size: 8pt, par(leading: 0.4em)[
        *Answer sheet.* Fill each bubble completely, in dark pencil or pen, and erase cleanly.
        Write a number in the boxes, one character in each, and fill the bubble under every character.
        The first box is for − or <. If a number does not fit, write it across the boxes and fill no bubble.
      ]),
    )))[]
    page(background: draw-page-frame(paper, "B" + label.slice(1)), align(center + horizon, note[
      Do not write on the back of an answer sheet.
    ]))
  }
}

#let typeset-key(title, code, problems) = page(margin: 15mm, footer: align(center, note[Key · #code]), {
  set text(size: 9pt)
  block(text(size: 11pt, strong(title)) + h(1fr) + text(font: "DejaVu Sans Mono", size: 12pt, strong(code)))
  columns(2, for (heading, rows) in problems {
    block(sticky: true, below: 0.6em, emph(heading))
    grid(columns: (7mm, 1fr, 1fr), gutter: 0.55em, ..rows.map(((name, label, points, answer)) => (
      strong(name), [#label #note(points)], answer,
    )).join())
  })
})

#let apply-style(body) = {
  set page(width: page-width, height: page-height)
  set text(size: 10.5pt, hyphenate: false)
  set par(spacing: 1em)
  set smartquote(enabled: false)
  show math.equation.where(block: true): fit-width
  body
}
