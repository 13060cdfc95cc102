AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/app --embed-dir=$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu23 -pthread $(ZERO_PADDING) \
	-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR) \
	-fPIE -fvisibility=hidden -fstack-protector-strong -fstack-clash-protection $(CHECK_FLAGS)
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed
LDADD = libbelfry.a $(DEPS_LIBS)

bin_PROGRAMS = belfry
belfry_SOURCES = app/cli/main.c

# Everything but main(), so that unit tests and benchmarks link the same code.
noinst_LIBRARIES = libbelfry.a
libbelfry_a_SOURCES =
nodist_libbelfry_a_SOURCES = embedded_files.c

# Each part adds its sources, the files that the binary carries, and its unit tests.
EMBEDDED =
EXTRA_DIST = build-aux/embed test/unit/support.h $(EMBEDDED)
UNIT_TESTS =
EXTRA_PROGRAMS =

include app/core.am
include app/social.am
include app/push/push.am
include app/push/provider/provider.am
include app/media/media.am
include app/monitor/monitor.am
include app/admin/admin.am
include app/import/import.am
include app/stack/backup/backup.am
include app/stack/stack.am
include test/fuzz/fuzz.am

embedded_files.c: $(EMBEDDED) build-aux/embed Makefile
	$(AM_V_GEN)$(srcdir)/build-aux/embed $(EMBEDDED) >$@.new && mv $@.new $@

CLEANFILES = embedded_files.c

include install.am

if HAVE_CMOCKA
check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
LDADD += $(CMOCKA_LIBS)
endif
