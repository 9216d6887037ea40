#include "../driver/cuda_handles.h"
#include "probes.h"
#include "test_data.h"

namespace gpu_doctor::probes {

Value allocation(Target target) {
  constexpr size_t kMostBytes = 4 << 20;
  constexpr size_t kMostPinnedBytes = 512 << 10;
  constexpr size_t kLeastBytes = 4 << 10;
  const cuda::Context& context = cuda::Context::of(target.ordinal);
  const cuda::Stream stream(context);
  const size_t words = std::clamp(context.free_bytes() / 8, kLeastBytes, kMostBytes) / sizeof(u32);
  const size_t bytes = words * sizeof(u32);

  const cuda::DeviceMemory device = cuda::allocate(context, bytes);
  // Pinning costs more than copying, so one small buffer carries the data in pieces.
  const size_t piece_words = std::min(words, kMostPinnedBytes / sizeof(u32));
  const cuda::PinnedMemory pinned = cuda::allocate_pinned(context, piece_words * sizeof(u32));
  u32* const host = static_cast<u32*>(pinned.get());
  std::vector<u32> expected = Random(~target.seed).words(piece_words);
  u32 last_key = 0;
  const auto for_each_piece = [&](auto handle) {
    Random random(target.seed);
    for (size_t offset = 0; offset < bytes; offset += piece_words * sizeof(u32)) {
      // One random word for each piece keeps the pieces apart, and spares making all the data twice.
      const u32 key = random.word();
      for (u32& word : expected) word ^= key ^ last_key;
      last_key = key;
      handle(offset, std::min(bytes - offset, piece_words * sizeof(u32)));
    }
  };

  stream.fill(device.get(), kPoison, words);
  for_each_piece([&](size_t offset, size_t size) {
    std::memcpy(host, expected.data(), size);
    stream.upload(device.get() + offset, host, size);
  });
  Mismatch mismatch;
  for_each_piece([&](size_t offset, size_t size) {
    std::fill_n(host, piece_words, kPoison);
    stream.download(host, device.get() + offset, size);
    mismatch.compare(expected.data(), host, size, offset);
  });
  return Record{{"bytes", bytes}, {"mismatch", mismatch.facts()}};
}

Value reserve(int ordinal, uint64_t bytes) {
  const cuda::Context& context = cuda::Context::of(ordinal);
  size_t free_bytes = 0, total_bytes = 0, allocated = 0;
  context.enter().cuMemGetInfo_v2(&free_bytes, &total_bytes);
  // Asking for more than is free would fill the GPU only to fail, or spill into host RAM under WSL.
  if (bytes <= (context.device().holds_page_cache() ? total_bytes : free_bytes)) {
    allocated = cuda::try_allocating(context, bytes);
  }
  return Record{{"freeBytes", free_bytes}, {"allocatedBytes", allocated}};
}

}  // namespace gpu_doctor::probes
