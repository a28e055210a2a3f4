// An input is a .npy or a .npz file. An entry of the second is only the first again, so its
// checksum needs no repair.

#include <minizip/zip.h>

#include "formats/npy.hpp"
#include "formats/npy_reader.hpp"
#include "harness.hpp"
#include "support/sample_files.hpp"

namespace burro::fuzz {
namespace {

void use(const Array& array) {
  array.view().values<double>();
  array.view().values<int64_t>();
}

void run(std::string_view input) {
  if (!input.starts_with("PK")) {
    return use(parse_npy(input, "the input"));
  }
  for (const auto& [name, array] : read_npz(write_scratch("arrays.npz", input))) {
    use(array);
  }
}

// The header's length leaves room for longer numbers.
std::string npy(std::string_view type, std::string_view is_column_major, std::string_view shape) {
  constexpr uint16_t header_bytes = 118;
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({})}}",
                                         type, is_column_major, shape);
  return testing::bytes_of("\x93NUMPY\1", '\0', header_bytes, header, std::string(200, ' '));
}

std::string npz(const std::string& content, int method, bool is_zip64) {
  const std::filesystem::path path = scratch_folder() / "seed.npz";
  zipFile archive = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  for (const char* name : {"a.npy", "b.npy"}) {
    zipOpenNewFileInZip64(archive, name, nullptr, nullptr, 0, nullptr, 0, nullptr, method,
                          Z_DEFAULT_COMPRESSION, is_zip64 ? 1 : 0);
    zipWriteInFileInZip(archive, content.data(), content.size());
    zipCloseFileInZip(archive);
  }
  zipClose(archive, nullptr);
  return read_bytes(path);
}

Inputs seeds() {
  Inputs all{npy(">u2", "True", "2L, 1L, 3L"), npy("<u8", "False", ""), npy(">f4", "True", "0, 5")};
  for (const auto& [type, code] : npy_types) {
    all.push_back(npy(fmt::format("<{}", code), "False", "2, 3"));
  }
  all.push_back(npz(all[0], Z_DEFLATED, true));
  all.push_back(npz(all[1], 0, false));
  return all;
}

}  // namespace

const Target target{run, seeds, mutate_text};

}  // namespace burro::fuzz
