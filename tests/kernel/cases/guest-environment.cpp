// A test case in C++ that checks what the guest offers.
#include <arpa/inet.h>
#include <cassert>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <iostream>
#include <string>
#include <sys/socket.h>
#include <unistd.h>

static std::string greeting = "hello";
static int endpoint;

void test_setup()
{
	sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}, {}};
	auto *generic = reinterpret_cast<sockaddr *>(&address);

	endpoint = socket(AF_INET, SOCK_DGRAM, 0);
	if (bind(endpoint, generic, sizeof(address)) || connect(endpoint, generic, sizeof(address)))
		std::abort();

	const int master = posix_openpt(O_RDWR | O_NOCTTY);
	if (unlockpt(master) || !isatty(open(ptsname(master), O_RDWR | O_NOCTTY)))
		std::abort();

	for (const char *path :
	     {"/proc/self/maps", "/proc/config.gz", "/sys/kernel", "/dev/null", "/dev/shm"})
		assert(std::filesystem::exists(path));
	for (const auto &device : std::filesystem::directory_iterator("/sys/class/net"))
		std::cout << "network " << device.path().filename().string() << '\n';
}

void test_thread1()
{
	greeting += " again";
	send(endpoint, greeting.data(), greeting.size(), 0);
}

void test_thread2()
{
	std::string received(32, '\0');

	received.resize(recv(endpoint, received.data(), received.size(), 0));
	std::cout << received << '\n';
}

void test_end()
{
	// NOLINTNEXTLINE(bugprone-command-processor): the shell is what is being tested.
	if (std::system("mkdir -p /tmp/a/b && rm -r /tmp/a && echo shell"))
		std::abort();
}
