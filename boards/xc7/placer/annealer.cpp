// Timing-driven placement by simulated annealing. problem.py writes the file PROBLEM.
//
// Usage: annealer PROBLEM SEED. Prints each block's position, then each wire's source index.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <vector>

namespace {

constexpr int NONE = -1;
constexpr int LANE_COUNT = 2;
// The flip-flops at the positions of one slice share a control set: the clock, enable and reset.
constexpr int SLICE_POSITION_COUNT = 4;
// A move that displaces more blocks than this is rejected.
constexpr size_t MAX_MOVED_BLOCK_COUNT = 64;

// The timing analysis runs once in each temperature step.
constexpr int STEP_COUNT = 400;
constexpr long MOVES_PER_BLOCK = 5000;
// Temperatures are in units of cost, where 1 is a non-critical wire across one tile. The initial temperature must
// move a DSP cascade, which has hundreds of wires. Other blocks freeze at far lower temperatures, so the temperature's
// logarithm falls with the progress raised to COOLING_EXPONENT, fastest at the start.
constexpr float INITIAL_TEMPERATURE = 1500, FINAL_TEMPERATURE = 0.15f, COOLING_EXPONENT = 0.6f;
// The range limit of moves, in tiles, adapts to reach the target acceptance rate.
constexpr float TARGET_ACCEPTANCE_RATE = 0.18f, MIN_RANGE = 3, MAX_RANGE = 200;
// The range limit of a multi-position block, a DSP or a block RAM is multiplied by up to this factor.
constexpr float MAX_RANGE_FACTOR = 8;
// A large accelerator freezes first, in the middle of the die, and could split the CPU between the die's two ends.
// The blocks of the smallest clock domain are therefore biased downwards: until they freeze, their density falls by
// 1/e over this many tiles.
constexpr float BIAS_SCALE_HEIGHT = 20;
// A wire's criticality is a moving average of its longest path's delay relative to the critical path's, raised to an
// exponent that increases to the maximum. A gain above 1 compounds it on paths that stay critical.
constexpr float MAX_CRITICALITY_EXPONENT = 20, CRITICALITY_UPDATE_RATE = 0.1f, CRITICALITY_GAIN = 1.5f,
                MAX_CRITICALITY_FEEDBACK = 20;
// A clock whose critical path exceeds this fraction of its period is critical even if another clock's ratio is
// higher, because the router's detours in a congested design can add 25% to the delay.
constexpr float CRITICAL_DELAY_RATIO = 0.75f;
// The timing cost as a fraction of the wire length cost. A higher value lengthens the wires, and then the paths too.
constexpr float TIMING_WEIGHT = 0.5f;
// Routing demand is estimated in square bins of BIN_SIZE tiles. The router does not converge where a tile's demand
// exceeds TILE_CAPACITY, so below CONGESTION_TEMPERATURE such bins accumulate a cost that moves blocks out of them.
constexpr int BIN_SIZE = 4, BINS_PER_AXIS = 128;
constexpr float TILE_CAPACITY = 115, CONGESTION_TEMPERATURE = 40, CONGESTION_GAIN = 0.3f, CONGESTION_DECAY = 0.99f;
// The cost, in tiles, that each sink of a flip-flop copy adds when the next sink selects its source.
constexpr float FANOUT_COST = 0.25f;
// The cost of a DSP cascade that spans two clock regions, whose skew lengthens a path that no wire can shorten.
constexpr float REGION_CROSSING_COST = 4000;
constexpr int REGION_HEIGHT = 50;

// The sites of one kind. `height` is the number of positions in a column.
struct SiteGrid {
    int height;
    float tiles_per_column, tiles_per_row;
};
struct Position {
    int capabilities;
    float x, y;
};
// One lane of one position that a block occupies. `control_set` is 0 unless it holds a flip-flop.
struct Part {
    int offset, lane, control_set;
};
struct Link {
    int other;
    float dy, weight;
};
struct Block {
    int grid, required_capabilities, alignment;
    std::vector<Part> parts;
    std::vector<Link> links;
    int position = NONE;
    // The sum of its wires' weights, which multiplies the congestion cost.
    float wire_weight = 0;
    bool is_biased = false;
};
struct Point {
    float x, y;
};
// `dy` is the source pin's height within its block, minus the sink pin's. The source can be any of `source_count`
// blocks from `first_source`, which are copies of one flip-flop.
struct Wire {
    int first_source, source_count, sink;
    float dy, weight, delay_ns;
    int source = 0;
    float criticality = 0;
};
// `delay_ns` is the delay within cells and sites. An arc along a wire starts at the wire's source `source_index`.
struct Arc {
    int from, to, wire, source_index;
    float delay_ns;
};
struct Endpoint {
    int pin;
    float delay_ns;
};
struct Clock {
    float period_ns;
    std::vector<Endpoint> launches, captures;
};

std::istream &operator>>(std::istream &in, SiteGrid &f) {
    return in >> f.height >> f.tiles_per_column >> f.tiles_per_row;
}
std::istream &operator>>(std::istream &in, Position &p) { return in >> p.capabilities >> p.x >> p.y; }
std::istream &operator>>(std::istream &in, Part &p) { return in >> p.offset >> p.lane >> p.control_set; }
std::istream &operator>>(std::istream &in, Wire &w) {
    return in >> w.first_source >> w.source_count >> w.sink >> w.dy >> w.weight >> w.delay_ns;
}
std::istream &operator>>(std::istream &in, Arc &a) {
    return in >> a.from >> a.to >> a.wire >> a.source_index >> a.delay_ns;
}
std::istream &operator>>(std::istream &in, Endpoint &e) { return in >> e.pin >> e.delay_ns; }
template <class T>
std::istream &operator>>(std::istream &in, std::vector<T> &items) {
    size_t count = 0;
    in >> count;
    items.resize(count);
    for (T &item : items) in >> item;
    return in;
}
std::istream &operator>>(std::istream &in, Block &b) {
    return in >> b.grid >> b.required_capabilities >> b.alignment >> b.parts;
}
std::istream &operator>>(std::istream &in, Clock &c) { return in >> c.period_ns >> c.launches >> c.captures; }

class Annealer {
public:
    Annealer(std::istream &in, unsigned seed) : random(seed) {
        in >> grids >> positions >> blocks >> wires >> pin_count >> arcs >> clocks;
        occupants.assign(positions.size() * LANE_COUNT, NONE);
        control_sets.assign(positions.size(), 0);
        points.resize(blocks.size());
        shifts.assign(blocks.size(), 0);
        for (Wire &wire : wires) wire.source = wire.first_source;
    }

    // Creates an arbitrary legal placement, in the order of `blocks`. Returns false if a block has no legal position.
    bool place_initially() {
        for (size_t block_index = 0; block_index < blocks.size(); block_index++) {
            // Multi-position blocks are packed contiguously, because the gaps between them would be unusable.
            bool is_multi_position = blocks[block_index].parts.back().offset > 0;
            size_t start = is_multi_position ? 0 : random() % positions.size(), try_count = 0;
            while (!try_place(block_index, (start + try_count) % positions.size()))
                if (++try_count == positions.size()) return false;
        }
        return true;
    }

    void anneal() {
        std::vector<Block> best_blocks;
        std::vector<Wire> best_wires;
        float best_delay_ratio = INFINITY, range_limit = MAX_RANGE;
        select_biased_blocks();
        for (int step = 0; step <= STEP_COUNT; step++) {
            float progress = float(step) / STEP_COUNT;
            select_sources();
            float delay_ratio = update_weights(1 + (MAX_CRITICALITY_EXPONENT - 1) * progress);
            if (progress > 0.9 && delay_ratio < best_delay_ratio)
                best_delay_ratio = delay_ratio, best_blocks = blocks, best_wires = wires;
            float temperature = INITIAL_TEMPERATURE *
                                std::pow(FINAL_TEMPERATURE / INITIAL_TEMPERATURE, std::pow(progress, COOLING_EXPONENT));
            if (temperature < CONGESTION_TEMPERATURE) update_congestion_costs();
            long move_count = MOVES_PER_BLOCK * blocks.size() / STEP_COUNT, accepted_count = 0;
            for (long move = 0; move < move_count; move++) accepted_count += try_move(temperature, range_limit);
            range_limit = std::clamp(range_limit * (1 - TARGET_ACCEPTANCE_RATE + float(accepted_count) / move_count),
                                     MIN_RANGE, MAX_RANGE);
        }
        for (const Block &block : best_blocks) printf("%d\n", block.position);
        for (const Wire &wire : best_wires) printf("%d\n", wire.source - wire.first_source);
    }

private:
    float draw_uniform() { return (random() % 65536 + 1) / 65536.f; }

    bool is_compatible(const Block &block, int position) const {
        if (position < 0 || position % block.alignment) return false;
        for (const Part &part : block.parts) {
            size_t index = position + part.offset;
            if (index >= positions.size() || !(positions[index].capabilities & block.required_capabilities))
                return false;
        }
        return true;
    }

    bool try_place(int block_index, int position) {
        if (!is_compatible(blocks[block_index], position)) return false;
        for (const Part &part : blocks[block_index].parts) {
            int index = position + part.offset;
            if (occupants[index * LANE_COUNT + part.lane] != NONE) return false;
            if (part.control_set)
                for (int other = index - index % SLICE_POSITION_COUNT, end = other + SLICE_POSITION_COUNT; other < end;
                     other++)
                    if (control_sets[other] && control_sets[other] != part.control_set) return false;
        }
        blocks[block_index].position = position;
        points[block_index] = {positions[position].x, positions[position].y};
        set_occupancy(block_index, true);
        return true;
    }

    void set_occupancy(int block_index, bool is_occupied) {
        for (const Part &part : blocks[block_index].parts) {
            int index = blocks[block_index].position + part.offset;
            occupants[index * LANE_COUNT + part.lane] = is_occupied ? block_index : NONE;
            if (part.control_set) control_sets[index] = is_occupied ? part.control_set : 0;
        }
    }

    // Proposes a shift of one block, and the opposite shift of each block that it displaces. Returns false if none is
    // legal.
    bool propose_move(float range_limit) {
        int block_index = move_candidates[random() % move_candidates.size()];
        const Block &block = blocks[block_index];
        const SiteGrid &grid = grids[block.grid];
        auto draw_offset = [&](float radius) {
            int max_offset = std::max(1, int(radius + 0.5f));
            return int(random() % (2 * max_offset + 1)) - max_offset;
        };
        // A large block needs a longer move to pass another.
        if (block.parts.back().offset > 0 || block.grid)
            range_limit *= 1 + (MAX_RANGE_FACTOR - 1) * std::pow(draw_uniform(), 3.f);
        int shift = draw_offset(range_limit / grid.tiles_per_column) * grid.height +
                    draw_offset(range_limit / grid.tiles_per_row / block.alignment) * block.alignment;
        if (!shift) return false;
        moved_blocks.push_back(block_index);
        shifts[block_index] = shift;
        for (size_t i = 0; i < moved_blocks.size(); i++) {
            int block_index = moved_blocks[i], target = blocks[block_index].position + shifts[block_index];
            if (moved_blocks.size() > MAX_MOVED_BLOCK_COUNT || !is_compatible(blocks[block_index], target))
                return false;
            for (const Part &part : blocks[block_index].parts) {
                int other = occupants[(target + part.offset) * LANE_COUNT + part.lane];
                if (other != NONE && !shifts[other]) {
                    shifts[other] = -shifts[block_index];
                    moved_blocks.push_back(other);
                }
            }
        }
        return true;
    }

    float compute_cost_change(float temperature) {
        float change = 0;
        for (int block_index : moved_blocks) {
            Point from = points[block_index], to = get_destination(block_index);
            change += blocks[block_index].wire_weight *
                      (congestion_costs[get_bin_index(to)] - congestion_costs[get_bin_index(from)]);
            if (blocks[block_index].is_biased) change += temperature * (to.y - from.y) / BIAS_SCALE_HEIGHT;
            if (blocks[block_index].grid)
                change += get_crossing_cost(blocks[block_index], shifts[block_index]) -
                          get_crossing_cost(blocks[block_index], 0);
            for (const Link &link : blocks[block_index].links) {
                Point other = points[link.other];
                float old_length = std::abs(from.x - other.x) + std::abs(from.y + link.dy - other.y);
                float weight = link.weight;
                // A wire between two moved blocks is visited twice.
                if (shifts[link.other]) other = get_destination(link.other), weight /= 2;
                change += weight * (std::abs(to.x - other.x) + std::abs(to.y + link.dy - other.y) - old_length);
            }
        }
        return change;
    }

    float get_crossing_cost(const Block &block, int shift) const {
        int first = block.position + shift, last = first + block.parts.back().offset;
        return int(positions[first].y) / REGION_HEIGHT == int(positions[last].y) / REGION_HEIGHT ? 0
                                                                                                 : REGION_CROSSING_COST;
    }

    Point get_destination(int block_index) const {
        const Position &position = positions[blocks[block_index].position + shifts[block_index]];
        return {position.x, position.y};
    }

    // Applies the proposed move. Reverts it and returns false if blocks overlap or a slice has two control sets.
    bool commit_move() {
        for (int block_index : moved_blocks) set_occupancy(block_index, false);
        size_t placed_count = 0;
        while (placed_count < moved_blocks.size() &&
               try_place(moved_blocks[placed_count],
                         blocks[moved_blocks[placed_count]].position + shifts[moved_blocks[placed_count]]))
            placed_count++;
        if (placed_count == moved_blocks.size()) return true;
        for (size_t i = 0; i < placed_count; i++) {
            set_occupancy(moved_blocks[i], false);
            blocks[moved_blocks[i]].position -= shifts[moved_blocks[i]];
        }
        for (int block_index : moved_blocks) try_place(block_index, blocks[block_index].position);
        return false;
    }

    bool try_move(float temperature, float range_limit) {
        bool is_accepted = propose_move(range_limit) &&
                           compute_cost_change(temperature) < -temperature * std::log(draw_uniform()) && commit_move();
        for (int block_index : moved_blocks) shifts[block_index] = 0;
        moved_blocks.clear();
        return is_accepted;
    }

    Point get_extent(const Wire &wire, int source) const {
        Point from = points[source], to = points[wire.sink];
        return {std::abs(from.x - to.x), std::abs(from.y + wire.dy - to.y)};
    }

    float get_length(const Wire &wire, int source) const {
        Point extent = get_extent(wire, source);
        return extent.x + extent.y;
    }

    // The coefficients are fitted to the interconnect delays of critical connections after routing.
    float estimate_delay_ns(const Wire &wire) const {
        Point extent = get_extent(wire, wire.source);
        return wire.delay_ns + 0.05f * extent.x + 0.036f * extent.y + 0.03f * std::sqrt(2 * extent.x + extent.y);
    }

    static int get_bin_index(Point point) { return int(point.x) / BIN_SIZE * BINS_PER_AXIS + int(point.y) / BIN_SIZE; }

    // Spreads each wire's demand evenly over its bounding box, and raises the cost of the bins that exceed their
    // capacity.
    void update_congestion_costs() {
        std::vector<float> demand(congestion_costs.size());
        for (Block &block : blocks) block.wire_weight = 0;
        for (const Wire &wire : wires) {
            Point a = points[wire.source], b = points[wire.sink];
            int left = std::min(a.x, b.x) / BIN_SIZE, right = std::max(a.x, b.x) / BIN_SIZE;
            int bottom = std::min(a.y, b.y) / BIN_SIZE, top = std::max(a.y, b.y) / BIN_SIZE;
            int tile_count = (right - left + 1) * (top - bottom + 1) * BIN_SIZE * BIN_SIZE;
            float tile_demand = wire.weight * get_length(wire, wire.source) / tile_count;
            for (int x = left; x <= right; x++)
                for (int y = bottom; y <= top; y++) demand[x * BINS_PER_AXIS + y] += tile_demand;
            blocks[wire.source].wire_weight += wire.weight;
            blocks[wire.sink].wire_weight += wire.weight;
        }
        for (size_t i = 0; i < congestion_costs.size(); i++)
            congestion_costs[i] = std::max(
                0.f, CONGESTION_DECAY * congestion_costs[i] + CONGESTION_GAIN * (demand[i] / TILE_CAPACITY - 1));
    }

    // Assigns each sink the copy of its source that minimises the distance plus the fanout cost.
    void select_sources() {
        std::vector<int> sink_counts(blocks.size());
        for (Wire &wire : wires) {
            auto get_cost = [&](int copy) { return get_length(wire, copy) + FANOUT_COST * sink_counts[copy]; };
            for (int copy = wire.first_source; copy < wire.first_source + wire.source_count; copy++)
                if (get_cost(copy) < get_cost(wire.source)) wire.source = copy;
            sink_counts[wire.source]++;
        }
    }

    // Returns, for each wire, the delay of the longest path through it divided by the period of `clock`, or 0 if it has
    // none.
    std::vector<float> compute_delay_ratios(const Clock &clock) const {
        std::vector<float> delays(wires.size()), delay_ratios(wires.size()), arrival_ns(pin_count, -INFINITY),
            remaining_ns(pin_count, -INFINITY);
        std::transform(wires.begin(), wires.end(), delays.begin(), [&](const Wire &w) { return estimate_delay_ns(w); });
        auto get_delay_ns = [&](const Arc &arc) { return arc.delay_ns + (arc.wire == NONE ? 0 : delays[arc.wire]); };
        // Only the arc from a sink's selected copy is active.
        auto is_active = [&](const Arc &arc) {
            return arc.wire == NONE || wires[arc.wire].source == wires[arc.wire].first_source + arc.source_index;
        };
        for (const Endpoint &endpoint : clock.launches) arrival_ns[endpoint.pin] = endpoint.delay_ns;
        for (const Endpoint &endpoint : clock.captures) remaining_ns[endpoint.pin] = endpoint.delay_ns;
        for (const Arc &arc : arcs)
            if (is_active(arc))
                arrival_ns[arc.to] = std::max(arrival_ns[arc.to], arrival_ns[arc.from] + get_delay_ns(arc));
        for (auto arc = arcs.rbegin(); arc != arcs.rend(); ++arc) {
            if (!is_active(*arc)) continue;
            remaining_ns[arc->from] = std::max(remaining_ns[arc->from], remaining_ns[arc->to] + get_delay_ns(*arc));
            if (arc->wire == NONE) continue;
            float delay_ratio = (arrival_ns[arc->from] + get_delay_ns(*arc) + remaining_ns[arc->to]) / clock.period_ns;
            delay_ratios[arc->wire] = std::max(delay_ratios[arc->wire], delay_ratio);
        }
        return delay_ratios;
    }

    // If there are several clocks, sets `is_biased` on the blocks of the clock that has the fewest wires.
    void select_biased_blocks() {
        std::vector<std::vector<float>> delay_ratios;
        for (const Clock &clock : clocks) delay_ratios.push_back(compute_delay_ratios(clock));
        if (delay_ratios.size() < 2) return;
        auto count_untimed = [](const std::vector<float> &ratios) {
            return std::count(ratios.begin(), ratios.end(), 0.f);
        };
        auto &smallest_domain =
            *std::max_element(delay_ratios.begin(), delay_ratios.end(),
                              [&](const auto &a, const auto &b) { return count_untimed(a) < count_untimed(b); });
        for (size_t wire_index = 0; wire_index < wires.size(); wire_index++)
            if (smallest_domain[wire_index] > 0) blocks[wires[wire_index].sink].is_biased = true;
    }

    // Runs the timing analysis, and updates the wires' criticalities and the links' weights. Returns the highest ratio
    // of a critical path's delay to its clock's period.
    float update_weights(float exponent) {
        std::vector<float> delay_ratios(wires.size());
        float max_ratio = 1e-3f;
        for (const Clock &clock : clocks) {
            std::vector<float> clock_ratios = compute_delay_ratios(clock);
            float critical_ratio = *std::max_element(clock_ratios.begin(), clock_ratios.end());
            for (size_t wire_index = 0; wire_index < wires.size(); wire_index++)
                delay_ratios[wire_index] =
                    std::max(delay_ratios[wire_index],
                             clock_ratios[wire_index] / std::max(critical_ratio, CRITICAL_DELAY_RATIO));
            max_ratio = std::max(max_ratio, critical_ratio);
        }

        double length_cost = 0, timing_cost = 0;
        for (size_t wire_index = 0; wire_index < wires.size(); wire_index++) {
            Wire &wire = wires[wire_index];
            float gain = 1 + CRITICALITY_GAIN * std::min(wire.criticality, MAX_CRITICALITY_FEEDBACK);
            wire.criticality +=
                CRITICALITY_UPDATE_RATE * (std::pow(delay_ratios[wire_index], exponent) * gain - wire.criticality);
            length_cost += wire.weight * get_length(wire, wire.source);
            timing_cost += wire.criticality * get_length(wire, wire.source);
        }
        for (Block &block : blocks) block.links.clear();
        for (const Wire &wire : wires) {
            if (wire.source == wire.sink) continue;
            float weight =
                wire.weight + (timing_cost ? TIMING_WEIGHT * length_cost / timing_cost * wire.criticality : 0);
            blocks[wire.source].links.push_back({wire.sink, wire.dy, weight});
            blocks[wire.sink].links.push_back({wire.source, -wire.dy, weight});
        }
        move_candidates.clear();
        for (size_t block_index = 0; block_index < blocks.size(); block_index++)
            move_candidates.insert(move_candidates.end(), blocks[block_index].parts.back().offset > 0 ? 3 : 1,
                                   block_index);
        return max_ratio;
    }

    std::vector<SiteGrid> grids;
    std::vector<Position> positions;
    std::vector<Block> blocks;
    std::vector<Wire> wires;
    int pin_count = 0;
    // In topological order.
    std::vector<Arc> arcs;
    std::vector<Clock> clocks;

    std::vector<int> occupants, control_sets, move_candidates, moved_blocks, shifts;
    std::vector<Point> points;
    std::vector<float> congestion_costs = std::vector<float>(BINS_PER_AXIS * BINS_PER_AXIS);
    std::mt19937 random;
};

}  // namespace

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    std::ifstream problem(argv[1]);
    Annealer annealer(problem, std::atoi(argv[2]));
    if (!annealer.place_initially()) {
        fputs("placement failed: the FPGA has no legal position left for a block of the design's cells\n", stderr);
        return EXIT_FAILURE;
    }
    annealer.anneal();
}
