// One iteration of negotiated-congestion routing (PathFinder), by A* search. search.py declares the same
// structures and explains them.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <vector>

namespace {

constexpr int NO_INDEX = -1;
// Costs are in ns. This is the cost of a node before congestion multiplies it.
constexpr float BASE_COST = 0.15f;
// What a connection of no criticality pays for each tile that a wire spans.
constexpr float SPAN_COST = 0.008f;
// The delay that one more branch adds to the sinks behind a node.
constexpr float BRANCH_DELAY = 0.012f;
// The estimate of the remaining delay: for each column and row, for the first tiles, and to enter a site.
constexpr float COLUMN_DELAY = 0.062f, ROW_DELAY = 0.042f, SHORT_WIRE_DELAY = 0.05f, ENTRY_DELAY = 0.15f;
constexpr int SHORT_WIRE_TILES = 2;
// The fast corner's minimum delay of a route, as a fraction of the slow corner's maximum.
constexpr float FAST_RATIO = 0.3f;
// The cost of each ns by which a detour is still expected to miss its minimum delay.
constexpr float SHORTFALL_COST = 12;
constexpr int MAX_DETOUR_EXPANSIONS = 20000;
// A path goes at most this many tiles farther from its sink than where it left the tree. Without a limit, a
// search whose sink is congested would visit the whole device before it paid for that.
constexpr int MAX_EXCURSION = 10;

struct Switch { int32_t destination; float slow_delay, fast_delay, resistance, capacitance; };
struct Tap { int32_t wire_offset, first_switch, end_switch, x, y; };
struct Hop { int32_t node, parent, switch_index, net; float slow_delay, fast_delay; };
struct Pin { int32_t node; float slow_delay, fast_delay; };
struct Terminal { int32_t hop, first_pin, end_pin, x, y, is_selected; float criticality, min_delay; };

struct Node {
    float resistance, capacitance, history = 0;
    // The bounding box of its taps in interconnect tiles. `min_x` is negative if it has none.
    int16_t min_x = -1, max_x = -1, min_y = -1, max_y = -1;
    int32_t occupancy = 0;
    // The search that last reached it, and its label there.
    int32_t search = 0, label = NO_INDEX;
};

// A path that the search has found to `node`. A seed has no `previous` label, and is `hop` of the tree.
struct Label {
    int node, previous, switch_index, hop, max_distance;
    float priority, cost, slow_delay, fast_delay;
    bool is_closed;
};

class Router {
public:
    Router(int node_count, const float *resistances, const float *capacitances, const int32_t *tap_bounds,
           const Tap *taps, const Switch *switches, const int32_t *wire_nodes)
        : nodes(node_count), tap_bounds(tap_bounds), taps(taps), switches(switches), wire_nodes(wire_nodes) {
        for (int index = 0; index < node_count; index++) {
            Node &node = nodes[index];
            node.resistance = resistances[index], node.capacitance = capacitances[index];
            for (const Tap *tap = taps + tap_bounds[index]; tap < taps + tap_bounds[index + 1]; tap++) {
                if (tap->x < 0) continue;
                if (node.min_x < 0) node.min_x = node.max_x = tap->x, node.min_y = node.max_y = tap->y;
                node.min_x = std::min<int>(node.min_x, tap->x), node.max_x = std::max<int>(node.max_x, tap->x);
                node.min_y = std::min<int>(node.min_y, tap->y), node.max_y = std::max<int>(node.max_y, tap->y);
            }
        }
    }

    // Reroutes the selected terminals and those with an overused node. `hops` and `terminals` are sorted by
    // net, and each hop follows its parent. Returns the number of overused nodes, or the complement of a
    // net that has no path.
    int route_nets(const Hop *hops, int hop_count, Terminal *terminals, int terminal_count, const Pin *pin_table,
                   float present_weight, float history_weight) {
        pins = pin_table, present_factor = present_weight;
        int net_count = hop_count ? hops[hop_count - 1].net + 1 : 0;
        std::vector<std::vector<Hop>> trees(net_count);
        std::vector<std::vector<Terminal *>> sinks(net_count);
        std::vector<int> first_hops(net_count);
        std::vector<float> criticalities(net_count);
        for (int index = 0; index < hop_count; index++) {
            Hop hop = hops[index];
            if (trees[hop.net].empty()) first_hops[hop.net] = index;
            if (hop.parent != NO_INDEX) hop.parent -= first_hops[hop.net];
            trees[hop.net].push_back(hop);
            nodes[hop.node].occupancy++;
        }
        for (Terminal *terminal = terminals; terminal < terminals + terminal_count; terminal++) {
            int net = hops[terminal->hop].net;
            terminal->hop -= first_hops[net];
            sinks[net].push_back(terminal);
            criticalities[net] = std::max(criticalities[net], terminal->criticality);
        }

        std::vector<int> order(net_count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return criticalities[a] > criticalities[b]; });
        for (int net : order)
            if (!route_net(trees[net], sinks[net])) return ~net;

        int overused_count = 0;
        result.clear();
        for (int net = 0; net < net_count; net++) {
            int first_hop = result.size();
            for (Terminal *terminal : sinks[net]) terminal->hop += first_hop;
            for (Hop hop : trees[net]) {
                if (hop.parent != NO_INDEX) hop.parent += first_hop;
                result.push_back(hop);
                Node &node = nodes[hop.node];
                if (node.occupancy > 1) overused_count++, node.history += history_weight * (node.occupancy - 1);
                node.occupancy = 0;
            }
        }
        return overused_count;
    }

    void scale_history(float factor) {
        for (Node &node : nodes) node.history *= factor;
    }

    std::vector<Hop> result;

private:
    bool route_net(std::vector<Hop> &tree, const std::vector<Terminal *> &sinks) {
        std::vector<bool> is_congested(tree.size());
        for (size_t index = 0; index < tree.size(); index++) {
            const Hop &hop = tree[index];
            is_congested[index] = nodes[hop.node].occupancy > 1 || (hop.parent != NO_INDEX && is_congested[hop.parent]);
        }
        std::vector<Terminal *> retained, pending;
        for (Terminal *sink : sinks)
            (sink->x >= 0 && (sink->is_selected || is_congested[sink->hop]) ? pending : retained).push_back(sink);
        if (pending.empty()) return true;
        sort_by_criticality(pending);
        if (!route_sinks(tree, retained, pending)) return false;

        // Another sink's branch may hold the only way to a sink that needs a detour, so that one goes first.
        auto is_too_fast = [&](const Terminal *sink) {
            const Hop &hop = tree[sink->hop];
            return hop.fast_delay + get_pin(*sink, hop.node)->fast_delay < sink->min_delay;
        };
        std::vector<Terminal *> first, others;
        std::copy_if(pending.begin(), pending.end(), std::back_inserter(first), is_too_fast);
        if (first.empty() || sinks.size() == 1) return true;
        retained.clear();
        for (Terminal *sink : sinks)
            if (std::find(first.begin(), first.end(), sink) == first.end()) (sink->x >= 0 ? others : retained).push_back(sink);
        sort_by_criticality(others);
        first.insert(first.end(), others.begin(), others.end());
        return route_sinks(tree, retained, first);
    }

    static void sort_by_criticality(std::vector<Terminal *> &sinks) {
        std::stable_sort(sinks.begin(), sinks.end(),
                         [](const Terminal *a, const Terminal *b) { return a->criticality > b->criticality; });
    }

    // Routes `pending` in order, from the part of `tree` that leads to `retained`.
    bool route_sinks(std::vector<Hop> &tree, const std::vector<Terminal *> &retained, const std::vector<Terminal *> &pending) {
        prune_tree(tree, retained);
        // The highest criticality among the sinks behind each hop.
        std::vector<float> loads(tree.size());
        auto add_load = [&](const Terminal &sink) {
            loads.resize(tree.size());
            for (int hop = sink.hop; hop != NO_INDEX; hop = tree[hop].parent)
                loads[hop] = std::max(loads[hop], sink.criticality);
        };
        for (Terminal *sink : retained) add_load(*sink);
        for (Terminal *sink : pending) {
            int label = find_path(tree, loads, *sink, 0, MAX_EXCURSION);
            if (label != NO_INDEX &&
                labels[label].fast_delay + get_pin(*sink, labels[label].node)->fast_delay < sink->min_delay)
                label = find_path(tree, loads, *sink, sink->min_delay, MAX_EXCURSION);
            if (label == NO_INDEX) label = find_path(tree, loads, *sink, 0, INT16_MAX);
            if (label == NO_INDEX) return false;
            sink->hop = append_path(tree, label);
            add_load(*sink);
        }
        return true;
    }

    // Removes the hops that lead to none of `retained`, but no root.
    void prune_tree(std::vector<Hop> &tree, const std::vector<Terminal *> &retained) {
        std::vector<bool> is_needed(tree.size());
        for (const Terminal *sink : retained)
            for (int hop = sink->hop; hop != NO_INDEX && !is_needed[hop]; hop = tree[hop].parent) is_needed[hop] = true;
        std::vector<int> new_indices(tree.size());
        int count = 0;
        for (size_t index = 0; index < tree.size(); index++) {
            Hop hop = tree[index];
            if (hop.parent != NO_INDEX && !is_needed[index]) {
                nodes[hop.node].occupancy--;
                continue;
            }
            if (hop.parent != NO_INDEX) hop.parent = new_indices[hop.parent];
            new_indices[index] = count;
            tree[count++] = hop;
        }
        tree.resize(count);
        for (Terminal *sink : retained) sink->hop = new_indices[sink->hop];
    }

    int append_path(std::vector<Hop> &tree, int index) {
        const Label &label = labels[index];
        if (label.previous == NO_INDEX) return label.hop;
        int parent = append_path(tree, label.previous);
        tree.push_back({label.node, parent, label.switch_index, tree[0].net, label.slow_delay, label.fast_delay});
        nodes[label.node].occupancy++;
        return tree.size() - 1;
    }

    const Pin *get_pin(const Terminal &sink, int node) const {
        for (const Pin *pin = pins + sink.first_pin; pin < pins + sink.end_pin; pin++)
            if (pin->node == node) return pin;
        return nullptr;
    }

    bool is_on_path(int node, int label) const {
        while (label != NO_INDEX && labels[label].node != node) label = labels[label].previous;
        return label != NO_INDEX;
    }

    static int get_distance(const Node &node, const Terminal &sink) {
        return std::max({0, node.min_x - sink.x, sink.x - node.max_x}) +
               std::max({0, node.min_y - sink.y, sink.y - node.max_y});
    }

    static float estimate_delay(const Node &node, const Terminal &sink) {
        if (node.min_x < 0) return 0;
        int dx = std::max({0, node.min_x - sink.x, sink.x - node.max_x});
        int dy = std::max({0, node.min_y - sink.y, sink.y - node.max_y});
        return COLUMN_DELAY * dx + ROW_DELAY * dy + SHORT_WIRE_DELAY * std::min(dx + dy, SHORT_WIRE_TILES) + ENTRY_DELAY;
    }

    // Returns the label of the cheapest path from `tree` to a pin of `sink` whose fast delay is at least
    // `min_delay`, or NO_INDEX.
    int find_path(const std::vector<Hop> &tree, const std::vector<float> &loads, const Terminal &sink,
                  float min_delay, int max_excursion) {
        search++;
        labels.clear();
        queue.clear();
        float max_pin_delay = 0, weight = 1 - sink.criticality;
        for (const Pin *pin = pins + sink.first_pin; pin < pins + sink.end_pin; pin++)
            max_pin_delay = std::max(max_pin_delay, pin->fast_delay);

        // A detour must not be shut out of the sink's tile by a faster path, so every path counts there.
        auto keeps_all_labels = [&](const Node &node) {
            return min_delay > 0 && (node.min_x < 0 || get_distance(node, sink) == 0);
        };
        auto push_label = [&](Label label) {
            Node &node = nodes[label.node];
            float remaining_delay = estimate_delay(node, sink);
            label.priority = label.cost + remaining_delay;
            if (const Pin *pin = node.min_x < 0 ? get_pin(sink, label.node) : nullptr) {
                label.priority += sink.criticality * pin->slow_delay;
                if (label.fast_delay + pin->fast_delay < min_delay) label.priority = INFINITY;
            } else if (min_delay > 0) {
                float expected_delay = label.fast_delay + FAST_RATIO * remaining_delay + max_pin_delay;
                label.priority += SHORTFALL_COST * std::max(0.f, min_delay - expected_delay);
            }
            if (label.previous != NO_INDEX && keeps_all_labels(node)) {
                if (is_on_path(label.node, label.previous)) return;
            } else {
                if (node.search == search && labels[node.label].priority <= label.priority) return;
                node.search = search, node.label = labels.size();
            }
            labels.push_back(label);
            if (label.priority == INFINITY) return;
            queue.push_back({label.priority, labels.size() - 1});
            std::push_heap(queue.begin(), queue.end(), std::greater<>());
        };

        for (int index = 0; index < int(tree.size()); index++) {
            const Hop &hop = tree[index];
            float cost = sink.criticality * hop.slow_delay + BRANCH_DELAY * loads[index];
            push_label({hop.node, NO_INDEX, NO_INDEX, index, NO_INDEX, 0, cost, hop.slow_delay, hop.fast_delay, true});
        }
        for (int expansion_count = 0; !queue.empty(); expansion_count++) {
            if (min_delay > 0 && expansion_count == MAX_DETOUR_EXPANSIONS) break;
            std::pop_heap(queue.begin(), queue.end(), std::greater<>());
            int index = queue.back().second;
            queue.pop_back();
            labels[index].is_closed = true;
            const Label label = labels[index];
            const Node &node = nodes[label.node];
            if (node.label != index && !keeps_all_labels(node)) continue;
            if (node.min_x < 0 && get_pin(sink, label.node)) return index;
            int max_distance = label.max_distance;
            if (max_distance == NO_INDEX && node.min_x >= 0) max_distance = get_distance(node, sink) + max_excursion;
            int last_switch = label.previous == NO_INDEX ? tree[label.hop].switch_index : label.switch_index;
            float upstream_resistance = node.resistance + (last_switch == NO_INDEX ? 0 : switches[last_switch].resistance);
            for (const Tap *tap = taps + tap_bounds[label.node]; tap < taps + tap_bounds[label.node + 1]; tap++) {
                // A node without taps in the interconnect only leads into the sites of its own tile.
                bool can_enter_sites = tap->x < 0 || (tap->x == sink.x && tap->y == sink.y);
                for (int switch_index = tap->first_switch; switch_index < tap->end_switch; switch_index++) {
                    const Switch &pip = switches[switch_index];
                    int next_index = wire_nodes[tap->wire_offset + pip.destination];
                    if (next_index == NO_INDEX) continue;
                    const Node &next = nodes[next_index];
                    if (next.min_x < 0 && !can_enter_sites) continue;
                    if (next.min_x >= 0 && max_distance != NO_INDEX && get_distance(next, sink) > max_distance) continue;
                    if (next.search == search && labels[next.label].is_closed) continue;
                    float rc = upstream_resistance * pip.capacitance + (pip.resistance + next.resistance / 2) * next.capacitance;
                    float congestion = (BASE_COST + next.history) * (1 + present_factor * next.occupancy) - BASE_COST;
                    float span = next.max_x - next.min_x + next.max_y - next.min_y;
                    float cost = label.cost + pip.slow_delay + rc + weight * (congestion + SPAN_COST * span);
                    push_label({next_index, index, switch_index, NO_INDEX, max_distance, 0, cost,
                                label.slow_delay + pip.slow_delay + rc, label.fast_delay + pip.fast_delay + rc, false});
                }
            }
        }
        return NO_INDEX;
    }

    std::vector<Node> nodes;
    const int32_t *tap_bounds;
    const Tap *taps;
    const Switch *switches;
    const int32_t *wire_nodes;
    const Pin *pins = nullptr;
    float present_factor = 0;

    int search = 0;
    std::vector<Label> labels;
    std::vector<std::pair<float, int>> queue;
};

}  // namespace

extern "C" {

// The router keeps the last four pointers.
void *create_router(int node_count, const float *resistances, const float *capacitances, const int32_t *tap_bounds,
                    const void *taps, const void *switches, const int32_t *wire_nodes) {
    return new Router(node_count, resistances, capacitances, tap_bounds, static_cast<const Tap *>(taps),
                      static_cast<const Switch *>(switches), wire_nodes);
}

void destroy_router(void *router) { delete static_cast<Router *>(router); }

int route_nets(void *router, const void *hops, int hop_count, void *terminals, int terminal_count, const void *pins,
               float present_weight, float history_weight) {
    return static_cast<Router *>(router)->route_nets(static_cast<const Hop *>(hops), hop_count,
                                                     static_cast<Terminal *>(terminals), terminal_count,
                                                     static_cast<const Pin *>(pins), present_weight, history_weight);
}

void scale_history(void *router, float factor) { static_cast<Router *>(router)->scale_history(factor); }

int get_hop_count(void *router) { return static_cast<Router *>(router)->result.size(); }

void copy_hops(void *router, void *hops) {
    const std::vector<Hop> &result = static_cast<Router *>(router)->result;
    std::copy(result.begin(), result.end(), static_cast<Hop *>(hops));
}

}  // extern "C"
