#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include "../process/descriptor_posix.h"
#include "probes.h"

namespace gpu_doctor::probes {
namespace {

std::string text_of(const sockaddr* address, int family) {
  const void* bytes = &reinterpret_cast<const sockaddr_in*>(address)->sin_addr;
  if (family == AF_INET6) bytes = &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr;
  char text[INET6_ADDRSTRLEN] = "";
  inet_ntop(family, bytes, text, sizeof text);
  return text;
}

std::optional<int> mtu_of(const char* name) {
  const posix::Descriptor any_socket(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  std::strncpy(request.ifr_name, name, IFNAMSIZ - 1);
  if (ioctl(any_socket.get(), SIOCGIFMTU, &request) != 0) return std::nullopt;
  return request.ifr_mtu;
}

}  // namespace

// Node's own list leaves out the links that are down, which NCCL chose from until 2.28.
Value network_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw std::system_error(errno, std::generic_category(), "getifaddrs");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  List interfaces;
  for (const ifaddrs* each = first; each; each = each->ifa_next) {
    const int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6) continue;
    interfaces.push_back(Record{{"name", each->ifa_name},
                                {"address", text_of(each->ifa_addr, family)},
                                {"netmask", each->ifa_netmask ? text_of(each->ifa_netmask, family) : ""},
                                {"running", (each->ifa_flags & IFF_RUNNING) != 0},
                                {"mtu", mtu_of(each->ifa_name)}});
  }
  return interfaces;
}

}  // namespace gpu_doctor::probes
