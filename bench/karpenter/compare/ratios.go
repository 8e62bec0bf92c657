package main

import (
	"math"
	"strconv"
)

// ratio compares Stowage with Karpenter on one figure. The zero value means that they cannot be compared.
type ratio struct {
	value float64
	text  string
}

const incomparable = "n/a"

// priceRatio needs two valid plans that place as many pods: a plan that leaves pods out is cheap for the wrong reason.
func priceRatio(ours, peer result) ratio {
	if ours.placed != peer.placed || ours.fault != "" || peer.fault != "" || peer.price == 0 {
		return ratio{text: incomparable}
	}
	value := ours.price / peer.price
	return ratio{value, fixed(value, 3)}
}

func placedRatio(ours, peer result) ratio {
	if peer.placed == 0 {
		return ratio{text: incomparable}
	}
	value := float64(ours.placed) / float64(peer.placed)
	return ratio{value, fixed(value, 3)}
}

// speedRatio is a floor when Karpenter was stopped.
func speedRatio(ours, peer result) ratio {
	value := peer.SolveSeconds / ours.SolveSeconds
	text := threeDigits(value) + "×"
	if peer.TimedOut {
		text = "> " + text
	}
	return ratio{value, text}
}

// memoryRatio is a ceiling when Karpenter was stopped.
func memoryRatio(ours, peer result) ratio {
	value := float64(ours.PeakBytes) / float64(peer.PeakBytes)
	text := fixed(value, 3)
	if peer.TimedOut {
		text = "≤ " + text
	}
	return ratio{value, text}
}

func fixed(value float64, decimals int) string { return strconv.FormatFloat(value, 'f', decimals, 64) }

// threeDigits keeps at least three significant digits and never uses an exponent.
func threeDigits(value float64) string {
	if value <= 0 {
		return "0"
	}
	return fixed(value, max(0, 2-int(math.Floor(math.Log10(value)))))
}
