package draw

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Style is the whole text of a picture's style element, so that a content security policy can allow it by its hash.
// It holds only the dark colours: the light ones are attributes, and a picture is complete without it.
const Style = `@media (prefers-color-scheme:dark){` +
	`.f-paper{fill:#12161d}.s-paper{stroke:#12161d}.f-card{fill:#1e2530}.f-ink{fill:#e6eaf0}.f-muted{fill:#9aa5b5}` +
	`.f-line{fill:#748094}.s-line{stroke:#748094}.f-accent{fill:#7fb0ff}.s-accent{stroke:#7fb0ff}.s-muted{stroke:#9aa5b5}` +
	`.f-added{fill:#4ecb84}.s-added{stroke:#4ecb84}.f-added-tint{fill:#14301f}` +
	`.f-changed{fill:#f0b64a}.s-changed{stroke:#f0b64a}.f-changed-tint{fill:#352a12}` +
	`.f-removed{fill:#ff8585}.s-removed{stroke:#ff8585}.f-removed-tint{fill:#3a1b1d}}`

var light = map[string]string{
	"paper": "#fafbfc", "card": "#ffffff", "ink": "#18202c", "muted": "#5d6979", "line": "#8b96a7", "accent": "#1f5fd1",
	"added": "#177a41", "added-tint": "#e3f6ea", "changed": "#a15f00", "changed-tint": "#fff3d6", "removed": "#c22f35", "removed-tint": "#fde9e9",
}

// markup is written as it is, and a string is always escaped.
type markup string

// paint gives the attributes for a fill and a stroke, either of which may be "".
func paint(fill, stroke string) markup {
	attributes, classes := `fill="none"`, ""
	if fill != "" {
		attributes, classes = `fill="`+light[fill]+`"`, "f-"+fill
	}
	if stroke != "" {
		attributes, classes = attributes+` stroke="`+light[stroke]+`"`, classes+" s-"+stroke
	}
	return markup(attributes + ` class="` + strings.TrimSpace(classes) + `"`)
}

func (c change) colours() (fill, stroke string) {
	if c == "" {
		return "card", "line"
	}
	return string(c) + "-tint", string(c)
}

// canvas collects elements, and the area that they take.
type canvas struct {
	bytes.Buffer
	left, top, right, bottom float64
}

func (c *canvas) put(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			safe[i] = html.EscapeString(visible.Text(arg, ""))
		case float64:
			safe[i] = int64(math.Round(arg))
		default:
			safe[i] = arg
		}
	}
	fmt.Fprintf(c, format+"\n", safe...)
}

func (c *canvas) cover(x, y float64) {
	c.left, c.top, c.right, c.bottom = min(c.left, x), min(c.top, y), max(c.right, x), max(c.bottom, y)
}

// SVG draws after. With a before, it marks what was added, changed and removed; after may then be nil.
// Without a catalogue, types and outputs are named as far as the workflow itself tells.
func SVG(cat *catalog.Catalog, before, after *workflow.Workflow) ([]byte, error) {
	g, err := newGraph(cat, before, after)
	if err != nil {
		return nil, err
	}
	return g.svg(false), nil
}

func (g *graph) svg(interactive bool) []byte {
	g.place()
	var body canvas
	for _, l := range g.links {
		body.link(l)
	}
	for _, n := range g.nodes {
		body.node(n)
	}
	if len(g.nodes) == 0 {
		body.put(`<text x="80" y="24" %s>No nodes</text>`, paint("muted", ""))
		body.cover(160, 40)
	}
	role := "group" // An image has no parts, so its links could not be reached.
	if !interactive {
		role = "img"
		body.legend(g)
	}

	const margin = 28
	x, y, w, h := body.left-margin, body.top-margin, body.right-body.left+2*margin, body.bottom-body.top+2*margin
	var out canvas
	out.put(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="%d %d %d %d" width="%[3]d" height="%[4]d" role="%[5]s" `+
		`font-family="Inter, system-ui, sans-serif" font-size="15" text-anchor="middle" stroke-linecap="round" stroke-linejoin="round">`, x, y, w, h, role)
	out.put(`<title>Workflow %s</title><style>%s</style>`, g.name, markup(Style))
	out.put(`<rect x="%d" y="%d" width="%d" height="%d" %s/>`, x, y, w, h, paint("paper", ""))
	out.put(`%s</svg>`, markup(body.String()))
	return out.Bytes()
}

func (c *canvas) link(l link) {
	_, colour := l.change.colours()
	width, dash := 2, "none"
	if l.kind != "" {
		dash = "1 5"
	}
	if l.change == added {
		width = 3
	}
	if l.change == removed {
		dash = "7 7"
	}
	c.put(`<g data-link="%s"><title>%s → %s</title>`, string(l.change), l.from.name, l.to.name)
	stroke := markup(fmt.Sprintf(`%s stroke-width="%d" stroke-dasharray="%s"`, paint("", colour), width, dash))
	var midX, midY float64
	if l.kind == "" {
		midX, midY = c.flow(l, stroke)
		c.put(`<path d="M%d %dl-10-6v12z" %s/>`, l.to.x-1, along(l.to.y, l.to.h, l.input, l.to.inputs), paint(colour, ""))
	} else {
		x1, y1 := l.from.x+l.from.w/2, l.from.y
		x2, y2 := along(l.to.x, l.to.w, slices.Index(l.to.slots, l.kind), len(l.to.slots)), l.to.y+l.to.h
		c.put(`<path d="M%d %dC%[1]d %[3]d %[4]d %[5]d %[4]d %[6]d" %[7]s/>`, x1, y1, y1-56, x2, y2+72, y2, stroke)
		c.cover(x1, y1-28)
		midX, midY = (x1+x2)/2, (y1+y2)/2+6
	}
	if l.change != "" {
		c.badge(midX, midY, 8, l.change)
	}
	c.put(`</g>`)
}

// flow draws a main link's line and returns its middle. One that leads back goes round below its ends.
func (c *canvas) flow(l link, stroke markup) (midX, midY float64) {
	x1, y1 := l.from.x+l.from.w, along(l.from.y, l.from.h, l.output, l.from.outputs)
	x2, y2 := l.to.x-10, along(l.to.y, l.to.h, l.input, l.to.inputs)
	if x2 >= x1-8 {
		pull, sag := max((x2-x1)/2, 24), 0.0
		if l.change == removed && x2-x1 > 2*nodeSize && math.Abs(y2-y1) < nodeSize/2 {
			// A node may have been put in its place, so it arches over.
			pull, sag = 56, -128
			c.cover(x1, min(y1, y2)+sag*3/4)
		}
		c.put(`<path d="M%d %dC%d %d %d %d %d %d" %s/>`, x1, y1, x1+pull, y1+sag, x2-pull, y2+sag, x2, y2, stroke)
		return (x1 + x2) / 2, (y1+y2)/2 + sag*3/4
	}
	const bend, out = 16, 44
	lane := max(l.from.y+l.from.h, l.to.y+l.to.h) + captionHeight + 12
	if free := l.from.y + l.from.h + captionHeight + 12; free+2*bend < l.to.y {
		lane = free
	}
	turn := math.Copysign(bend, y2-lane)
	right, left := x1+out, x2-out+10
	c.put(`<path d="M%d %dH%dq16 0 16 16V%dq0 16-16 16H%dq-16 0-16 %dV%dq0 %d 16 %[8]dH%d" %s/>`,
		x1, y1, right-bend, lane-bend, left+bend, turn, y2-turn, turn, x2, stroke)
	c.cover(left, lane)
	c.cover(right, lane)
	return (left + right) / 2, lane
}

func (c *canvas) node(n *node) {
	fill, stroke := n.change.colours()
	width, dash, ink, accent := 2, "none", "ink", "accent"
	if n.change != "" {
		width, accent = 3, stroke
	}
	if n.change == removed {
		dash = "7 7"
	}
	title, _, _ := strings.Cut(n.title, " (")
	if n.disabled {
		ink, accent, title = "muted", "muted", "disabled · "+title
	}
	description := fmt.Sprintf("%s (%s)", n.name, strings.Join(append([]string{n.title}, n.states()...), ", "))
	if n.anchor != "" {
		// The title names the link. An aria-label would have to repeat all the text in it, down to the ports' labels.
		c.put(`<a href="#%s" data-for="%s" data-trigger="%t"><title>%s</title>`, n.anchor, n.name, n.trigger, description)
		defer c.put(`</a>`)
	}
	c.put(`<g data-node="%s"><title>%s</title>`, string(n.change), description)
	left, right := 14.0, 14.0
	if n.sub {
		left, right = subSize/2, subSize/2
	} else if n.trigger {
		left = 40
	}
	c.put(`<path d="M%[1]d %[2]dH%[3]da%[4]d %[4]d 0 0 1 %[4]d %[4]dV%[5]da%[4]d %[4]d 0 0 1 -%[4]d %[4]dH%[1]d`+
		`a%[6]d %[6]d 0 0 1 -%[6]d -%[6]dV%[7]da%[6]d %[6]d 0 0 1 %[6]d -%[6]dz" %[8]s stroke-width="%[9]d" stroke-dasharray="%[10]s"/>`,
		n.x+left, n.y, n.x+n.w-right, right, n.y+n.h-right, left, n.y+left, paint(fill, stroke), width, dash)

	// Links arrive below a node with sub-nodes, so its caption is inside.
	iconX, midY := n.x+n.w/2, n.y+n.h/2
	textX, textY, columns := iconX, n.y+n.h+21, int(n.captionWidth/nameColumn)
	if len(n.slots) > 0 {
		columns = 15
	}
	lines := wrap(n.name, columns, 3)
	halo := "paper"
	if len(n.slots) > 0 {
		iconX, textX, textY = n.x+38, n.x+140, midY+4-9*float64(len(lines))
		halo = ""
	}
	if n.icon != "" {
		c.put(`<path transform="translate(%d %d) scale(1.5)" d="%s" %s stroke-width="1.7"/>`, iconX-18, midY-18, n.icon, paint("", accent))
	} else {
		c.put(`<text x="%d" y="%d" font-size="28" font-weight="600" %s>%s</text>`, iconX, midY+10, paint(accent, ""), initials(n.title))
	}
	if n.disabled {
		c.put(`<path d="M%d %dl52-52" %s stroke-width="3"/>`, iconX-26, midY+26, paint("", "muted"))
	}
	for _, line := range lines {
		c.put(`<text x="%d" y="%d" font-weight="600" %s %s data-name="">%s</text>`, textX, textY, paint(ink, halo), haloWidth, line)
		textY += 18
	}
	if title == n.name {
		title = ""
	}
	for _, line := range wrap(title, columns*nameColumn/labelColumn, 1) {
		c.put(`<text x="%d" y="%d" font-size="12" %s %s>%s</text>`, textX, textY-1, paint("muted", halo), haloWidth, line)
	}
	c.ports(n)
	if n.change != "" {
		c.badge(n.x+n.w-right/3, n.y+right/3-2, 12, n.change)
	}
	c.put(`</g>`)
	c.cover(n.x-40, n.y-8)
	c.cover(n.x+n.w+40, max(textY, n.y+n.h+20))
}

func (c *canvas) ports(n *node) {
	for i, kind := range n.slots {
		x := along(n.x, n.w, i, len(n.slots))
		c.put(`<path d="M%d %dl6 6-6 6-6-6z" %s/>`, x, n.y+n.h-6, paint("line", ""))
		c.tag(x, n.y+n.h+22, "middle", slotName(kind))
	}
	for i := 0; i < n.outputs && !n.sub; i++ {
		y := along(n.y, n.h, i, n.outputs)
		c.put(`<circle cx="%d" cy="%d" r="5" %s/>`, n.x+n.w, y, paint("line", ""))
		c.tag(n.x+n.w+9, y-6, "start", n.outputLabel(i))
	}
}

// haloWidth puts a text's stroke behind it, which keeps it legible over a link.
const haloWidth markup = `stroke-width="4" paint-order="stroke"`

// tag is a small label.
func (c *canvas) tag(x, y float64, anchor, text string) {
	for _, line := range wrap(text, labelColumns, 1) {
		c.put(`<text x="%d" y="%d" text-anchor="%s" font-size="12" %s %s>%s</text>`, x, y, anchor, paint("muted", "paper"), haloWidth, line)
		c.cover(x+labelColumn*float64(len(line)), y)
	}
}

func (c *canvas) badge(x, y float64, radius int, kind change) {
	sign := map[change]string{added: "m-4 0h8m-4-4v8", changed: "m-5 1q2.5-5 5-1t5-1", removed: "m-4 0h8"}[kind]
	c.put(`<circle cx="%d" cy="%d" r="%d" %s/><path d="M%[1]d %[2]d%[5]s" %[6]s stroke-width="2"/>`, x, y, radius, paint(string(kind), ""), sign, paint("", "paper"))
}

func (c *canvas) legend(g *graph) {
	x, y := c.left+10, c.bottom+24
	for _, kind := range changes {
		if slices.ContainsFunc(g.nodes, func(n *node) bool { return n.change == kind }) || slices.ContainsFunc(g.links, func(l link) bool { return l.change == kind }) {
			c.badge(x, y, 9, kind)
			c.put(`<text x="%d" y="%d" text-anchor="start" font-size="13" %s>%s</text>`, x+15, y+5, paint("muted", ""), string(kind))
			x += 100
			c.cover(x-20, y)
		}
	}
}
