// A Twenty-Nine bot. Improve `choose`, then try it with: twentynine run ladder.yaml
// Cards are written rank then suit, such as "JH". Stdout is for replies: log to System.err.

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

public class Bot {
    /** Return one of {@code legal}. {@code view} has all that this seat knows. */
    static String choose(String phase, List<String> legal, View view) {
        String longest = Stream.of("C", "D", "H", "S").max(Comparator.comparing(view::count)).get();

        return switch (phase) {
            // legal is "pass", then the bids from the lowest up.
            case "bid" -> {
                long worth = 13 + view.count(longest) + view.count("J");
                yield Integer.parseInt(legal.get(1)) <= worth ? legal.get(1) : "pass";
            }
            // legal has suits or, under some rules, cards.
            case "trump" -> legal.stream().filter(a -> a.endsWith(longest)).findFirst().get();
            case "marriage" -> "marriage";
            case "play" -> {
                // Under some rules, a deal in which nobody asks for trump is cancelled.
                if (legal.contains("reveal")) yield "reveal";
                // Take the trick with the highest card that can, or else throw the lowest.
                legal.sort(Comparator.comparing(Bot::strength).reversed());
                String lowest = legal.get(legal.size() - 1);
                yield legal.stream().filter(view::takesTrick).findFirst().orElse(lowest);
            }
            default -> "pass"; // double, redouble or single_hand
        };
    }

    /** Within a suit: 7 for the jack, down to 0 for the seven. */
    static int strength(String card) {
        return "78QKTA9J".indexOf(card.charAt(0));
    }

    /** The keys that this bot reads. {@code twentynine schema message} lists the rest. */
    record View(List<String> hand, String trump, Reveal reveal, Trick trick) {
        /** How many cards of this rank or suit are in hand. */
        long count(String letter) {
            return hand.stream().filter(card -> card.contains(letter)).count();
        }

        /** Whether {@code card} beats every card in the trick so far. */
        boolean takesTrick(String card) {
            return trick.cards.stream().allMatch(other -> power(card) > power(other));
        }

        private int power(String card) {
            String suit = card.substring(1);
            // Trump has no force until the reveal.
            if (reveal != null && suit.equals(trump)) return 16 + strength(card);
            return trick.cards.get(0).endsWith(suit) ? 8 + strength(card) : 0;
        }
    }

    record Reveal(int seat, int trick) {}

    record Trick(List<String> cards) {}

    record Message(Long id, String type, String phase, List<String> legal, View view) {}

    record Reply(long id, String action) {}

    /** The wire: a message with an id wants one reply line, and the others are notices. */
    public static void main(String[] args) throws IOException {
        var gson = new Gson();
        var in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) {
            Message m = gson.fromJson(line, Message.class);
            if (m.id == null) continue;
            String action = m.type.equals("act") ? choose(m.phase, m.legal, m.view) : null;
            System.out.println(gson.toJson(new Reply(m.id, action)));
            System.out.flush();
        }
    }
}
