/* Commit 9c225f2655e3, as a plain program: two processes write through one inherited file. */
#include <assert.h>
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	const int file = open("shared", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct stat status;

	if (file < 0)
		err(1, "open");

	for (int child = 0; child < 2; child++) {
		if (fork() == 0)
			_exit(write(file, "text", 4) != 4);
	}
	while (wait(NULL) > 0)
		continue;

	if (fstat(file, &status))
		err(1, "fstat");
	assert(status.st_size == 8);
	return 0;
}
