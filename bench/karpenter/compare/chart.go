package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

const (
	nameWidth  = 160
	barsWidth  = 190 // the longest bar
	panelWidth = barsWidth + 80
	barHeight  = 12
	digitWidth = 6 // in a bar's label
	groupGap   = 12
	plotTop    = 78
	chartWidth = nameWidth + 3*panelWidth
)

// The Okabe-Ito colours, which stay apart for colour-blind readers.
var colours = []string{"#56b4e9", "#0072b2", "#e69f00", "#d55e00", "#009e73", "#cc79a7"}

type panel struct {
	title       string
	ratio       func(ours, peer result) ratio
	logarithmic bool
}

var panels = []panel{
	{"Price (lower is better)", priceRatio, false},
	{"Speed-up (log scale, higher is better)", speedRatio, true},
	{"Peak memory (lower is better)", memoryRatio, false},
}

// chart draws a panel for each ratio, with a group of bars for each workload.
func chart(all []comparison, variants []variant) string {
	groupHeight := len(variants)*barHeight + groupGap
	bottom := plotTop + len(all)*groupHeight
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="12" fill="#222">`+"\n", chartWidth, bottom+44)
	fmt.Fprintln(&out, `<rect width="100%" height="100%" fill="#fff"/>`)
	text(&out, 12, 22, `font-size="15" font-weight="bold"`, "Stowage relative to Karpenter "+all[0].peer.Version)
	text(&out, nameWidth-10, 44, `text-anchor="end" fill="#555"`, "Policy, effort:")
	for i, v := range variants {
		x := float64(nameWidth + i*(chartWidth-nameWidth)/max(len(variants), 5))
		bar(&out, x, 34, barHeight, i)
		text(&out, x+barHeight+5, 44, "", v.String())
	}
	for row, c := range all {
		text(&out, nameWidth-10, plotTop+row*groupHeight+len(variants)*barHeight/2+4, `text-anchor="end"`, c.name)
	}
	for i, p := range panels {
		p.draw(&out, float64(nameWidth+i*panelWidth), groupHeight, all)
	}
	if slices.ContainsFunc(all, func(c comparison) bool { return c.peer.TimedOut }) {
		text(&out, nameWidth, bottom+32, `fill="#555"`,
			"Where Karpenter did not finish, prices are not compared (n/a) and the other ratios are bounds.")
	}
	return out.String() + "</svg>\n"
}

func (p panel) draw(out *strings.Builder, left float64, groupHeight int, all []comparison) {
	length := p.scale(all)
	peer := left + length(1)
	text(out, left, plotTop-10, `font-weight="bold"`, p.title)
	fmt.Fprintf(out, `<path d="M%.1f %dv%d" stroke="#999" stroke-dasharray="3 3"/>`+"\n",
		peer, plotTop-4, len(all)*groupHeight)
	text(out, peer, plotTop+len(all)*groupHeight+8, `text-anchor="middle" font-size="10" fill="#555"`, "Karpenter = 1")
	for row, c := range all {
		for i, ours := range c.ours {
			r, y := p.ratio(ours, c.peer), plotTop+row*groupHeight+i*barHeight
			bar(out, left, y, length(r.value), i)
			x := left + length(r.value) + 4
			if r.value > 0 && x < peer+4 && x+digitWidth*float64(len([]rune(r.text))) > peer { // clear of the line
				x = peer + 4
			}
			text(out, x, y+barHeight-3, `font-size="10"`, r.text)
		}
	}
}

// scale maps a ratio to the length of its bar. Karpenter's 1 is always in range.
func (p panel) scale(all []comparison) func(float64) float64 {
	low, high := 1.0, 1.0
	for _, c := range all {
		for _, ours := range c.ours {
			if value := p.ratio(ours, c.peer).value; value > 0 {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	if !p.logarithmic {
		return func(value float64) float64 { return barsWidth * value / high }
	}
	low, high = math.Pow(10, math.Floor(math.Log10(low))), max(high, 10)
	return func(value float64) float64 { return barsWidth * math.Log(max(value, low)/low) / math.Log(high/low) }
}

func bar(out *strings.Builder, x float64, y int, width float64, variant int) {
	fmt.Fprintf(out, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n",
		x, y, width, barHeight-1, colours[variant%len(colours)])
}

func text(out *strings.Builder, x float64, y int, attributes, content string) {
	fmt.Fprintf(out, `<text x="%.1f" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
}
