"""Makes a folder read-only for one command. Permissions would not stop root."""

import os
import subprocess


def read_only_launcher(folder):
    """The words to put before a command, as `CommandTest.launcher` is."""
    mount = ["sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', str(folder)]

    namespace = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode == 0:
        return [*namespace, *mount]

    # A chroot allows no user namespace, nor do some distributions. There it takes root.
    as_root = ["sudo", "--non-interactive", "--preserve-env"] if os.geteuid() != 0 else []
    as_before = ["setpriv", f"--reuid={os.getuid()}", f"--regid={os.getgid()}", "--keep-groups"]
    return [*as_root, "unshare", "--mount", *mount, *as_before]
