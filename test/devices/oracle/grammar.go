package main

// A rule's choices are templates, in which @ and a letter stand for another rule. `branches` are left out once the
// expression is deep enough.
type rule struct{ leaves, branches []string }

// Capitals are expressions of one type, and the rest are pieces of text.
var grammar = map[byte]rule{
	// A bool.
	'B': {
		[]string{"true", "false", "device.allowMultipleAllocations", "@M.b", "has(@M.@n)", "device.driver == '@d'", "@M.i < @i"},
		[]string{
			"@B && @B", "@B || @B", "@B && @B || @B", "@B || @B && @B", "!@B", "!!@B", "@B ? @B : @B", "@B @c @B",
			"@I @c @I", "@I @c @I", "@I @c @I", "@S @c @S", "@S @e @S", "@A @c @A", "@A @e @V", "@V @e @A", "@Q @e @Q",
			"@V @e @V", "@A @e @Q", "@Q @e @A", "@O @e @O", "@S in @L", "@I in @K", "@A in @L", "@A in @K", "@A in []",
			"@V in [@V, @V]", "@Q in [@Q, @Q]", "@B in [@B]", "@S in @M", "@A in @M", "'@n' in @C", "'@d' in @D",
			"has(@C.@n)", "has(@D.b)", "has(device.driver)", "@O.hasValue()", "@P.hasValue()", "@M.?b.orValue(@B)",
			"@S.contains(@S)", "@S.startsWith(@S)", "@S.endsWith(@S)", "@S.matches(r'@r')", "'@w@w@w'.matches(r'@r')",
			"@Q.isLessThan(@Q)", "@Q.isGreaterThan(@Q)", "@V.isLessThan(@V)", "@V.isGreaterThan(@V)", "isQuantity(@S)",
			"isQuantity('@q')", "isSemver(@S)", "isSemver('@v')", "isSemver('@v', @B)", "@B // or\n", "@u",
		},
	},
	// An int.
	'I': {
		[]string{"@i", "@i", "@M.i", "@M.n", "@j"},
		[]string{
			"@I @o @I", "@I @o @I", "@I @o @I @o @I", "-@I", "--@I", "@B ? @I : @I", "size(@S)", "@S.size()", "size(@L)",
			"@M.size()", "size(@D)", "size(@C)", "int(@S)", "int(@A)", "int('@j')", "@K[@I]", "@K[?@I].orValue(@I)",
			"@M.?i.orValue(@I)", "@Q.compareTo(@Q)", "@V.compareTo(@V)", "sign(@Q)", "@V.major()", "@V.minor()", "@V.patch()",
		},
	},
	// A string.
	'S': {
		[]string{"'@w'", `"@w"`, "'@n'", "@s", "device.driver", "@M.s", "@M.t", "@M['s']"},
		[]string{
			"@S + @S", "@B ? @S : @S", "@S.lowerAscii()", "@S.upperAscii()", "string(@I)", "string(@B)", "string(@A)",
			"@L[@I]", "@M.?s.orValue(@S)",
		},
	},
	// A quantity.
	'Q': {
		[]string{"@C.m", "@C['c']", "quantity('@p')", "quantity('@p')", "quantity('@q')"},
		[]string{"quantity(@S)", "@B ? @Q : @Q", "@P.orValue(@Q)", "@P.value()"},
	},
	// A version.
	'V': {
		[]string{"@M.v", "semver('1.2.3')", "semver('1.@i.0')", "semver('1.2.3-@x')", "semver('@v')", "semver('@v', true)"},
		[]string{"semver(@S)", "@B ? @V : @V", "@M.?v.orValue(@V)"},
	},
	// An attribute of any type.
	'A': {
		[]string{"@M.@n", "@M['@n']"},
		[]string{"@M[@S]", "@M[@A]", "@O.value()", "@O.orValue(@A)", "@B ? @A : @Q", "@B ? @S : @A", "@A @o @A", "[@A, @A][@I]"},
	},
	// Optionals of an attribute and of a quantity.
	'O': {
		[]string{"@M.?@n", "@M[?'@n']", "device.attributes[?'@d'].@n", "device.attributes.?b.?@n"},
		[]string{"@M[?@A]", "device.attributes[?@S][@S]", "@O.or(@O)", "@B ? @O : @O", "@L[?@A]", "@O.or(@P)"},
	},
	'P': {[]string{"@C.?m", "@C[?'@n']", "device.capacity[?'@d'].c"}, []string{"@P.or(@P)"}},
	// The attributes of a domain, its capacities, and all domains.
	'M': {
		[]string{"device.attributes.b", "device.attributes.b", "device.attributes['a.io']", `device.attributes["@d"]`},
		[]string{"device.attributes[@S]", "@D[@A]", "@B ? @M : @M", "@D[?'@d'].value()", "@D['@d']"},
	},
	'C': {[]string{"device.capacity.b", "device.capacity['a.io']"}, []string{"device.capacity[@S]"}},
	'D': {[]string{"device.attributes", "device.attributes", "device.capacity"}, nil},
	// Lists of strings and of ints.
	'L': {
		[]string{"['@w', '@w']", "['gpu', '@n', '@w',]", "[@M.s, @M.t]", "[string(@i)]"},
		[]string{"[@S]", "[device.driver, string(@S)]", "@L + @L", "@B ? @L : @L"},
	},
	'K': {[]string{"[@i, @i, @i]", "[@j]", "[@M.i, @M.n]", "[-(@i)]"}, []string{"[@I, @I]", "@K + @K"}},

	'c': text("==", "!=", "<", "<=", ">", ">="),
	'e': text("==", "!="),
	'o': text("+", "-", "*", "/", "%"),
	'd': text("a.io", "a.io", "b", "none", "a.io/s"),
	'n': text("s", "t", "i", "n", "b", "v", "m", "no"),
	'i': text("0", "1", "2", "3", "7"),
	'j': text("-1", "- 2", "012", "0x1F", "-0xa", "9223372036854775807", "-9223372036854775808", "4294967296", "@i@i"),
	'w': text("", "gpu", "a", "b", "A100", "a100", "1", "12", "é", "ab", "k", "S", " ", "-", "mig", `\n`, `\u212a`),
	's': text(`r'\d'`, `R"a\"`, `'''a'b'''`, `"""g"pu"""`, "r'''a\r\nb'''", `'\x67p\165'`, `"\u00e9\X31"`, `'\351'`,
		`'\U0001F600'`, `'\a\b\f\n\r\t\v'`, `'\\\?\"\''`, `'//'`, `''''''`, "'''\\\\\n'''"),
	// Quantities: plain, and put together at random.
	'p': text("1Gi", "1.5Gi", "1G", "1024Mi", "0", "1", "500m", "1e3", "1Ki", "40Gi"),
	'q': text("@g@f", "@g@f", "-@g@f", "+@g@f", "@g.@g@f", "@g@f@f"),
	'g': text("", "0", "1", "5", "8", "001", "1024", "0000000001", "9223372036854775807", "99999999999999999999999", "1.", ".5"),
	'f': text("", "", "n", "u", "m", "k", "K", "M", "G", "E", "Ki", "Gi", "Ti", "Pi", "Ei", "e3", "E-2", "e+30", "e-9", "e-10", " "),
	// Versions, valid or nearly so.
	'v': text("@y.@y.@y", "@i.@i.@i", "@i.@i.@i-@x", "@i.@i.@y+@x", "v@y.@y", "@y", "@i.@i-@x", "@i.@i.@y-@x+@x"),
	'y': text("@i", "@i", "@i", "10", "01", "00", "", "a", "18446744073709551615", "18446744073709551616"),
	'x': text("rc", "rc.1", "rc.@y", "@y", "a-b", "B", "rc.1.@i", "1a", "_"),
	// Patterns.
	'r': text("@t", "@t@t", "^@t@t", "@t@t$", "^@t@t@t$", "@t|@t", "(?i)@t@t", "(?i)^@t", `\A@t\z`),
	't': text("@a", "@a", "@a@z", "@a@z", "@a@z", "(@a|@t)@z", "(?:@t@a)@z", "(@t|)@z"),
	'a': text("a", "b", "1", "0", "gpu", "A", "k", "s", ".", ".", "é", " ", `\d`, `\w`, `\s`, `\D`, `\W`, `\S`, `\.`, `\-`, `\n`,
		"[@b]", "[@b@b]", "[^@b@b]", "^", "$", "@h"),
	'b': text("a", "a-z", "A-Z", "0-9", "b-k", `\d`, `\w`, `\s`, "-", "]", "^", `\]`, "é", " ", "[", "z-a"),
	'z': text("", "*", "*", "+", "+", "?", "*?", "??", "{2}", "{0}", "{1,}", "{0,2}", "{1,3}?", "{0,}"),
	'h': text("(", ")", "*", "]", "}", "{", "{2,1}", "{,2}", "{01}", `\b`, `\pL`, "[[:alpha:]]", `\`, "(?s)", "()", `\_`),
	// CEL that is outside the supported part.
	'u': text("@I < 1.5", "@A == 1u", "@A != null", "@S.trim() == 'a'", "@Q.isInteger()", "{'a': 1}.a == @I", "@L == @L",
		"@K.map(x, x > 1)[0]", "type(@A) == int", "@S.matches(@S)", "has(@A.b)", "@M.all(k, v, v != 1)"),
}

func text(choices ...string) rule { return rule{leaves: choices} }
