// A Twenty-Nine bot. Improve `choose`, then try it with: twentynine run ladder.yaml
// Cards are written rank then suit, such as "JH". Stdout is for replies: use the log package.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"sort"
	"strconv"
	"strings"
)

// choose returns one of legal. view has all that this seat knows.
func choose(phase string, legal []string, view View) string {
	hand := strings.Join(view.Hand, "")
	longest := "C"
	for _, suit := range []string{"D", "H", "S"} {
		if strings.Count(hand, suit) > strings.Count(hand, longest) {
			longest = suit
		}
	}

	switch phase {
	case "bid": // legal is "pass", then the bids from the lowest up
		worth := 13 + strings.Count(hand, longest) + strings.Count(hand, "J")
		if bid, _ := strconv.Atoi(legal[1]); bid <= worth {
			return legal[1]
		}
	case "trump": // legal has suits or, under some rules, cards
		for _, action := range legal {
			if strings.HasSuffix(action, longest) {
				return action
			}
		}
	case "marriage":
		return "marriage"
	case "play":
		// Under some rules, a deal in which nobody asks for trump is cancelled.
		if legal[len(legal)-1] == "reveal" {
			return "reveal"
		}
		// Take the trick with the highest card that can, or else throw the lowest.
		sort.SliceStable(legal, func(i, j int) bool { return strength(legal[i]) > strength(legal[j]) })
		for _, card := range legal {
			if takesTrick(card, view) {
				return card
			}
		}
		return legal[len(legal)-1]
	}
	return "pass" // also for double, redouble and single_hand
}

// strength ranks a card within its suit: 7 for the jack, down to 0 for the seven.
func strength(card string) int {
	return strings.IndexByte("78QKTA9J", card[0])
}

// takesTrick reports whether card beats every card in the trick so far.
func takesTrick(card string, view View) bool {
	played := view.Trick.Cards
	power := func(c string) int {
		switch {
		case view.Reveal != nil && c[1:] == view.Trump: // trump has no force until the reveal
			return 16 + strength(c)
		case c[1] == played[0][1]:
			return 8 + strength(c)
		}
		return 0
	}
	for _, other := range played {
		if power(other) >= power(card) {
			return false
		}
	}
	return true
}

// View has the keys that this bot reads. `twentynine schema message` lists the rest.
type View struct {
	Hand   []string
	Trump  string
	Reveal *struct{ Seat, Trick int }
	Trick  struct{ Cards []string }
}

// The wire: a message with an `id` wants one reply line, and the others are notices.
func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var message struct {
			ID          *int
			Type, Phase string
			Legal       []string
			View        View
		}
		if err := in.Decode(&message); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if message.ID == nil {
			continue
		}
		reply := map[string]any{"id": message.ID}
		if message.Type == "act" {
			reply["action"] = choose(message.Phase, message.Legal, message.View)
		}
		if err := out.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}
