package stowage

import (
	"fmt"
	"math"
	"strings"
)

// Money is a number of nano-dollars, so that sums are exact. Write an amount as 12 * stowage.Cent or
// stowage.Dollars(0.096).
type Money int64

const (
	Dollar Money = 1e9
	Cent   Money = Dollar / 100
)

// Dollars rounds to the nearest nano-dollar.
func Dollars(amount float64) Money { return Money(math.Round(amount * float64(Dollar))) }

// Dollars is the amount as a fraction, for ratios and plots.
func (m Money) Dollars() float64 { return float64(m) / float64(Dollar) }

// String is exact, with at least two decimals: "$0.096", "-$1.50".
func (m Money) String() string {
	sign, size := "", uint64(m)
	if m < 0 {
		sign, size = "-", -size
	}
	fraction := fmt.Sprintf("%09d", size%uint64(Dollar))
	return fmt.Sprintf("%s$%d.%s%s", sign, size/uint64(Dollar), fraction[:2], strings.TrimRight(fraction[2:], "0"))
}
