package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const types = "BISQVAOPMCDLK"

type variable struct {
	name string
	rule byte
}

type generator struct {
	random *rand.Rand
	scope  []variable
	// Whether types are mixed up and parentheses dropped.
	careless bool
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func generate(seed uint64) string {
	g := generator{random: rand.New(rand.NewPCG(seed, 1))}
	g.careless = g.oneIn(4)
	selector := g.expression('B', 1+g.random.IntN(4))
	if g.oneIn(12) {
		return g.mistype(selector)
	}
	return selector
}

// mistype drops, adds or replaces one character.
func (g *generator) mistype(selector string) string {
	characters := []rune(selector)
	at := g.random.IntN(len(characters))
	added := []rune(pick(g.random, append(strings.Split("()[].,?:!-'\"\\ \n=&re0x", ""), "", "", "", "")))
	return string(slices.Replace(characters, at, at+g.random.IntN(2), added...))
}

func (g *generator) expression(name byte, depth int) string {
	if g.careless && g.oneIn(8) {
		name = pick(g.random, []byte(types))
	}
	for _, each := range g.scope {
		if each.rule == name && !g.oneIn(3) {
			return each.name
		}
	}
	choices := grammar[name]
	if depth <= 0 || choices.branches == nil || (name != 'B' && g.oneIn(2)) {
		return g.expand(pick(g.random, choices.leaves), 0)
	}
	if g.oneIn(14) {
		bound := pick(g.random, []byte(types))
		value := g.expression(bound, depth-1)
		variable, body := g.scoped(bound, name, depth)
		return fmt.Sprintf("cel.bind(%s, %s, %s)", variable, value, body)
	}
	if name == 'B' && g.oneIn(9) {
		members := pick(g.random, []string{"LS", "KI", "MS", "CS", "DS"})
		container := g.operand(members[0], depth-1)
		variable, body := g.scoped(members[1], 'B', depth)
		return fmt.Sprintf("%s.%s(%s, %s)", container, pick(g.random, []string{"all", "exists", "exists_one"}), variable, body)
	}
	return g.expand(pick(g.random, choices.branches), depth-1)
}

// scoped gives a new variable's name, which may shadow another, and an expression that sees it.
func (g *generator) scoped(bound, result byte, depth int) (string, string) {
	name := pick(g.random, []string{"x", "y", "_z1"})
	outer := g.scope
	g.scope = slices.DeleteFunc(slices.Clone(outer), func(each variable) bool { return each.name == name })
	g.scope = append(g.scope, variable{name, bound})
	body := g.expression(result, depth)
	g.scope = outer
	return name, body
}

// operand puts parentheses around an expression with an operator on the outside.
func (g *generator) operand(name byte, depth int) string {
	expression := g.expression(name, depth)
	open := 0
	for _, each := range expression {
		switch {
		case each == '(' || each == '[':
			open++
		case each == ')' || each == ']':
			open--
		case open == 0 && strings.ContainsRune(" !-", each) && !(g.careless && g.oneIn(2)):
			return "(" + expression + ")"
		}
	}
	return expression
}

func (g *generator) expand(template string, depth int) string {
	before, after, found := strings.Cut(template, "@")
	if !found {
		return template
	}
	if strings.IndexByte(types, after[0]) >= 0 {
		before += g.operand(after[0], depth)
	} else {
		before += g.expand(pick(g.random, grammar[after[0]].leaves), depth)
	}
	return before + g.expand(after[1:], depth)
}
