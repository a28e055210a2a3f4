#pragma once

#include <cstdint>
#include <filesystem>

// huggingface_hub keeps a large file once for all repositories, as blobs/XX/HASH at the top of the
// cache. A repository's blob is then a link to it, and HASH.refs lists all such links.
namespace burro::hub {

// Removes `link`, a repository's blob, and its content unless another repository may still use
// that. Returns the bytes that this has freed.
int64_t remove_shared_blob(const std::filesystem::path& root, const std::filesystem::path& link);

}  // namespace burro::hub
