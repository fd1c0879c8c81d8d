//! A Twenty-Nine bot. Improve `choose`, then try it with: twentynine run ladder.yaml
//! Cards are written rank then suit, such as "JH". Stdout is for replies: log with `eprintln!`.

use serde::Deserialize;
use serde_json::json;
use std::cmp::Reverse;

/// Return one of `legal`. `view` has all that this seat knows.
fn choose<'a>(phase: &str, legal: &'a [String], view: &View) -> &'a str {
    let holding = |letter: char| view.hand.iter().filter(|c| c.contains(letter)).count();
    let longest = "SHDC".chars().max_by_key(|&suit| holding(suit)).unwrap();

    match phase {
        // legal is "pass", then the bids from the lowest up.
        "bid" => match legal[1].parse::<usize>() {
            Ok(bid) if bid <= 13 + holding(longest) + holding('J') => &legal[1],
            _ => "pass",
        },
        // legal has suits or, under some rules, cards.
        "trump" => legal.iter().find(|a| a.ends_with(longest)).unwrap(),
        "marriage" => "marriage",
        // Under some rules, a deal in which nobody asks for trump is cancelled.
        "play" if legal.iter().any(|action| action == "reveal") => "reveal",
        // Take the trick with the highest card that can, or else throw the lowest.
        "play" => {
            let mut cards: Vec<&String> = legal.iter().collect();
            cards.sort_by_key(|card| Reverse(strength(card)));
            let winner = cards.iter().find(|card| takes_trick(card, view));
            winner.or(cards.last()).unwrap()
        }
        _ => "pass", // double, redouble or single_hand
    }
}

/// Within a suit: 7 for the jack, down to 0 for the seven.
fn strength(card: &str) -> usize {
    "78QKTA9J".find(&card[..1]).unwrap()
}

/// Whether `card` beats every card in the trick so far.
fn takes_trick(card: &str, view: &View) -> bool {
    let played = &view.trick.as_ref().unwrap().cards;
    // Trump has no force until the reveal.
    let trump = view.reveal.as_ref().and(view.trump.as_deref());
    let power = |c: &str| match &c[1..] {
        suit if Some(suit) == trump => 16 + strength(c),
        suit if played[0].ends_with(suit) => 8 + strength(c),
        _ => 0,
    };
    played.iter().all(|other| power(card) > power(other))
}

/// The keys that this bot reads. `twentynine schema message` lists the rest.
#[derive(Deserialize)]
struct View {
    hand: Vec<String>,
    trump: Option<String>,
    reveal: Option<serde_json::Value>,
    trick: Option<Trick>,
}

#[derive(Deserialize)]
struct Trick {
    cards: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message {
    Hello {
        id: u64,
    },
    Act {
        id: u64,
        phase: String,
        legal: Vec<String>,
        view: View,
    },
    #[serde(other)]
    Notice,
}

/// The wire: a message with an `id` wants one reply line, and the others are notices.
fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in std::io::stdin().lines() {
        let reply = match serde_json::from_str(&line?)? {
            Message::Hello { id } => json!({ "id": id }),
            Message::Act {
                id,
                phase,
                legal,
                view,
            } => json!({ "id": id, "action": choose(&phase, &legal, &view) }),
            Message::Notice => continue,
        };
        println!("{reply}"); // stdout is flushed at each newline
    }
    Ok(())
}
