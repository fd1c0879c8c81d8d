// A Twenty-Nine bot. Improve `choose`, then try it with: twentynine run ladder.yaml
// Cards are written rank then suit, such as "JH". Stdout is for replies: log to std::cerr.

#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

using nlohmann::json;
using Strings = std::vector<std::string>;

// Within a suit: 7 for the jack, down to 0 for the seven.
int strength(const std::string& card) {
    return static_cast<int>(std::string_view("78QKTA9J").find(card[0]));
}

// Whether `card` beats every card in the trick so far.
bool takes_trick(const std::string& card, const json& view) {
    const auto played = view.at("trick").at("cards").get<Strings>();
    // Trump has no force until the reveal.
    const auto trump = view.at("reveal").is_null() ? "" : view.at("trump").get<std::string>();
    const auto power = [&](const std::string& c) {
        return strength(c) + (c.substr(1) == trump ? 16 : c[1] == played[0][1] ? 8 : 0);
    };
    return std::all_of(played.begin(), played.end(),
                       [&](const auto& other) { return power(card) > power(other); });
}

// Return one of `legal`. `view` has all that this seat knows.
std::string choose(const std::string& phase, Strings legal, const json& view) {
    std::map<char, int> length;
    int jacks = 0;
    for (const auto& card : view.at("hand").get<Strings>()) {
        ++length[card[1]];
        jacks += card[0] == 'J';
    }
    char longest = 'C';
    for (char suit : {'D', 'H', 'S'}) {
        if (length[suit] > length[longest]) longest = suit;
    }

    if (phase == "bid") {  // legal is "pass", then the bids from the lowest up
        return std::stoi(legal[1]) <= 13 + length[longest] + jacks ? legal[1] : "pass";
    }
    if (phase == "trump") {  // legal has suits or, under some rules, cards
        return *std::find_if(legal.begin(), legal.end(),
                             [&](const auto& action) { return action.back() == longest; });
    }
    if (phase == "marriage") return "marriage";
    if (phase != "play") return "pass";  // double, redouble or single_hand

    // Under some rules, a deal in which nobody asks for trump is cancelled.
    if (legal.back() == "reveal") return "reveal";
    // Take the trick with the highest card that can, or else throw the lowest.
    std::stable_sort(legal.begin(), legal.end(),
                     [](const auto& a, const auto& b) { return strength(a) > strength(b); });
    for (const auto& card : legal) {
        if (takes_trick(card, view)) return card;
    }
    return legal.back();
}

// The wire: a message with an `id` wants one reply line, and the others are notices.
int main() {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
        const auto message = json::parse(line);
        if (!message.contains("id")) continue;
        json reply = {{"id", message.at("id")}};
        if (message.at("type") == "act") {
            reply["action"] = choose(message.at("phase").get<std::string>(),
                                     message.at("legal").get<Strings>(), message.at("view"));
        }
        std::cout << reply << std::endl;  // endl flushes, and the referee is waiting
    }
}
