#pragma once

#include <string_view>
#include <vector>

namespace flitwise {

// The presets that an unknown name may stand for. None has a GPU of another generation than the name has.
std::vector<std::string_view> presets_like(std::string_view name,
                                           const std::vector<std::string_view>& presets);

}  // namespace flitwise
