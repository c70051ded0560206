#pragma once

#include <map>
#include <string>
#include <string_view>

namespace flitwise {

// The text of each file in a folder, by its stem.
using EmbeddedFiles = std::map<std::string, std::string_view>;

const EmbeddedFiles& embedded_presets();    // models/presets
const EmbeddedFiles& embedded_bases();      // models/presets/bases: for presets to build on, and not listed
const EmbeddedFiles& embedded_protocols();  // models/presets/protocols
const EmbeddedFiles& embedded_media();      // models/presets/media
const EmbeddedFiles& embedded_implied();    // models/presets/implied: what some settings bring with them

}  // namespace flitwise
