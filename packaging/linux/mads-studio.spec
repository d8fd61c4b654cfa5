# Wraps the files that packaging/linux/stage has laid out. It compiles nothing, and makes one
# package for each run, since the two packages have files in common.

# The symbols make the backtrace of a panic readable.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.xzdio
%global units mads-studio-watch.service mads-studio-broker.service

Name: %{package_name}
Version: %{package_version}
Release: 1
# Ours, and those of libzmq, libsodium and the font. THIRD-PARTY.txt also has the Rust crates'.
License: (MIT OR Apache-2.0) AND MPL-2.0 AND ISC AND OFL-1.1
Requires(post): /usr/sbin/useradd
Recommends: ca-certificates
%if "%{name}" == "mads-studio"
Summary: Broker of a MADS network, with a window
Requires: %{libraries}
Recommends: mesa-dri-drivers, xdg-desktop-portal, (zenity or kdialog)
Conflicts: mads-studio-headless
%else
Summary: Broker of a MADS network, for computers with no screen
%endif

%description
MADS Studio is a broker to which MADS agents connect as they are.
mads-studio-broker runs it with no window, and has a systemd unit, which is not
enabled. mads-inspect looks into a network from the command line.

%install
cp -a "%{staged}/%{name}/." "%{buildroot}"
for unit in %{units}; do
  install -D -m 644 "%{_sourcedir}/$unit" "%{buildroot}/usr/lib/systemd/system/$unit"
done
gzip -9n "%{buildroot}"/usr/share/man/man1/*

%post -f %{_sourcedir}/own-settings

# systemd's own macros are missing where the package is built on Debian.
%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
  systemctl disable --now %{units} || :
fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  [ "$1" = 0 ] || systemctl try-restart %{units} || :
fi

%files
%dir /etc/mads-studio
%config(noreplace) /etc/mads-studio/mads.ini
/usr/bin/*
/usr/lib/mads-studio
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/doc/%{name}
/usr/share/fish/vendor_completions.d/*
/usr/share/man/man1/*
/usr/share/zsh/site-functions/*
%if "%{name}" == "mads-studio"
/usr/share/applications/*
/usr/share/icons/hicolor/*/apps/*
/usr/share/metainfo/*
/usr/share/mime/packages/*
%endif
