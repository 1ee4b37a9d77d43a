#include "topology/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <map>

#include "base/error.h"
#include "topology/layout.h"

namespace yuba::topology {
namespace {

constexpr double radius = 19;
constexpr double margin = 70;
constexpr double line_height = 22;
constexpr std::string_view ink = "#222222";

// XML has no way to write control characters, or bytes that are not UTF-8.
std::string escaped(const std::string& text) {
    std::string safe;
    for (const char32_t letter : boost::locale::conv::utf_to_utf<char32_t>(text)) {
        const bool is_allowed = letter == '\n' || (letter >= ' ' && letter != 0xfffe && letter != 0xffff);
        const bool is_plain = letter < 0x7f && std::u32string_view(U"<>&\"").find(letter) == std::string_view::npos;
        if (!is_allowed) continue;
        safe += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("&#{};", uint32_t{letter});
    }
    return safe;
}

std::string tooltip(const std::string& text) {
    return text.empty() ? "" : fmt::format("<title>{}</title>", escaped(text));
}

std::string pair_text(Point point) { return fmt::format("{:.1f} {:.1f}", point.real(), point.imag()); }

std::string text_at(Point point, const std::string& text, std::string_view attributes) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", point.real(), point.imag(), attributes,
                       escaped(text));
}

std::string stroke(const std::string& outline, const LinkStyle& style) {
    return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{:.2f}"{}>{}</path>)"
                       "\n",
                       outline, escaped(style.colour), style.width, style.dashed ? R"( stroke-dasharray="6 5")" : "",
                       tooltip(style.tooltip));
}

std::string circle(Point centre, double size, const std::string& colour) {
    return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="{}"/>)", centre.real(),
                       centre.imag(), size, escaped(colour), ink);
}

class Painter {
public:
    Painter(const Fabric& fabric, const Drawing& drawing)
        : fabric_(fabric), drawing_(drawing), points_(lay_out(fabric)), least_(points_[0]), most_(points_[0]) {
        for (const Point point : points_) include(point);
    }

    std::string paint() && {
        std::string body = links();
        for (SwitchId id = 0; id < fabric_.switch_count(); ++id) body += switch_box(id);
        for (NodeId node = 0; node < fabric_.size(); ++node) {
            if (fabric_.has_host(node)) body += host(node);
        }

        const Point corner = least_ - Point(margin, margin + line_height);
        body += text_at(corner + Point(20, 30), drawing_.title, R"(font-size="15" font-weight="bold")") + '\n';
        Point end = most_ + Point(margin, margin);
        end.real(std::max(end.real(), corner.real() + 40 + 9.2 * static_cast<double>(drawing_.title.size())));
        for (const LegendEntry& entry : drawing_.legend) {
            body += legend_line({corner.real() + 20, end.imag()}, entry);
            end = {std::max(end.real(), corner.real() + 80 + 7.5 * static_cast<double>(entry.text.size())),
                   end.imag() + line_height};
        }
        const Point size = end - corner;
        return fmt::format(
            R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="{2} {0:.0f} {1:.0f}" )"
            R"(font-family="sans-serif" font-size="11" fill="{3}">)"
            "\n"
            R"(<rect x="{4:.1f}" y="{5:.1f}" width="100%" height="100%" fill="white"/>)"
            "\n{6}</svg>\n",
            size.real(), size.imag(), pair_text(corner), ink, corner.real(), corner.imag(), body);
    }

private:
    void include(Point point) {
        least_ = {std::min(least_.real(), point.real()), std::min(least_.imag(), point.imag())};
        most_ = {std::max(most_.real(), point.real()), std::max(most_.imag(), point.imag())};
    }

    std::string links() {
        std::multimap<double, std::string> by_width;
        std::map<std::pair<size_t, size_t>, int> drawn_between;
        for (NodeId node = 0; node < fabric_.size(); ++node) {
            for (PortNumber number = 0; number < fabric_.port_count(node); ++number) {
                const Port port{node, number};
                const Link link = fabric_.link(port);
                if (!link.is_switch() && !(link.is_cable() && port < link.peer)) continue;
                const size_t end = link.is_cable() ? link.peer.node : fabric_.size() + link.switch_id;
                const LinkStyle style = drawing_.link(port);
                by_width.emplace(style.width, stroke(curve(node, end, drawn_between[{node, end}]++), style));
            }
        }
        std::string all;
        for (const auto& entry : by_width) all += entry.second;
        return all;
    }

    // A link bends round the nodes in its way, and away from the earlier links with the same ends.
    std::string curve(size_t from, size_t to, int earlier) {
        const Point start = points_[from];
        const Point along = points_[to] - start;
        const double length = std::abs(along);
        const auto is_in_the_way = [&](const Point& point) {
            const Point relative = (point - start) * std::conj(along) / length;
            return relative.real() > radius && relative.real() < length - radius && std::abs(relative.imag()) < radius;
        };
        const double bend =
            (std::ranges::any_of(points_, is_in_the_way) ? 1.2 * std::sqrt(length) + 9 : 0) + 11 * earlier;
        const Point aside = along / length * Point(0, -bend);
        include(start + along / 2.0 + aside);
        if (bend == 0) return fmt::format("M{}l{}", pair_text(start), pair_text(along));
        return fmt::format("M{}c{} {} {}", pair_text(start), pair_text(along * 0.2 + aside * 1.33),
                           pair_text(along * 0.8 + aside * 1.33), pair_text(along));
    }

    [[nodiscard]] std::string host(NodeId node) const {
        const NodeStyle style = drawing_.node(node);
        const Point centre = points_[node];
        std::string parts = tooltip(style.tooltip) + circle(centre, radius, style.colour);
        if (style.crossed_out) {
            parts += stroke(fmt::format("M{}m-10 -10l20 20m0 -20l-20 20", pair_text(centre)), {std::string(ink), 2.5});
        }
        parts +=
            text_at(centre + Point(0, 4), style.label, R"(text-anchor="middle" font-weight="bold" font-size="10")");
        const std::string name = fabric_.node_text(node);
        const double width = 4 + 4.6 * static_cast<double>(name.size());
        parts += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="11" fill="white" opacity="0.85"/>)",
                             centre.real() - width / 2, centre.imag() + radius + 3, width);
        parts += text_at(centre + Point(0, radius + 12), name, R"(text-anchor="middle" font-size="9")");
        return fmt::format("<g>{}</g>\n", parts);
    }

    [[nodiscard]] std::string switch_box(SwitchId id) const {
        const Point centre = points_[fabric_.size() + id];
        const std::string name = fabric_.switch_name(id);
        const double width = 20 + 7.0 * static_cast<double>(name.size());
        return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{}" height="26" rx="4" fill="#eeeeee" stroke="{}"/>{})"
                           "\n",
                           centre.real() - width / 2, centre.imag() - 13, width, ink,
                           text_at(centre + Point(0, 4), name, R"(text-anchor="middle")"));
    }

    static std::string legend_line(Point start, const LegendEntry& entry) {
        const std::string sample =
            entry.is_link ? stroke(fmt::format("M{}h30", pair_text(start)), {entry.colour, 3, "", entry.dashed})
                          : circle(start + 15.0, 7, entry.colour);
        return sample + text_at(start + Point(40, 4), entry.text, R"(font-size="12")") + '\n';
    }

    const Fabric& fabric_;
    const Drawing& drawing_;
    std::vector<Point> points_;
    Point least_;
    Point most_;
};

}  // namespace

void require_drawable(const Fabric& fabric) {
    const size_t parts = size_t{fabric.size()} + fabric.switch_count();
    if (parts > max_drawn_nodes) {
        throw Error("a picture holds at most {} nodes and switches, and this fabric has {}", max_drawn_nodes, parts);
    }
}

std::string draw_fabric(const Fabric& fabric, const Drawing& drawing) {
    require_drawable(fabric);
    return Painter(fabric, drawing).paint();
}

}  // namespace yuba::topology
