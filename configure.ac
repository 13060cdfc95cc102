AC_INIT([belfry], [0.2.0])
AC_CONFIG_SRCDIR([app/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC

dnl The fuzz targets need clang. Structs are hashed and stored as bytes, so their padding must be
dnl zero, which clang sees to unasked.
AC_CHECK_DECL([__clang__], [], [ZERO_PADDING=-fzero-init-padding-bits=all])
AC_SUBST([ZERO_PADDING])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 16 && __clang_major__ < 22
#error
#endif
]])], [], [AC_MSG_ERROR([Belfry is written in C23, and needs GCC 16 or later])])

ARFLAGS=cr
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

dnl libmemcached before 1.1.4 can return another key's value after a timeout.
PKG_CHECK_MODULES([DEPS], [fcgi libmemcached >= 1.1.4 mysqlclient libcurl openssl >= 3.0 json-c
    log4c libnghttp2 libevent libevent_openssl libevent_pthreads inih libutf8proc libxxhash zlib
    glib-2.0 libsystemd])
AC_SEARCH_LIBS([csv_init], [csv], [], [AC_MSG_ERROR([libcsv is needed])])
AC_SEARCH_LIBS([log2], [m])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

dnl Tells Oracle's client library from MariaDB's, whose version number passes any comparison.
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $DEPS_CFLAGS"
AC_CHECK_DECLS([MYSQL_OPT_SSL_MODE], [], [], [[#include <mysql.h>]])
CPPFLAGS=$saved_CPPFLAGS

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST, such as address,undefined])],
    [CHECK_FLAGS="-fsanitize=$enableval -fno-sanitize-recover=all -fno-omit-frame-pointer"],
    [CHECK_FLAGS="-D_FORTIFY_SOURCE=2"])
AC_SUBST([CHECK_FLAGS])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [make every warning an error])],
    [AS_IF([test "$enableval" = yes], [WERROR=-Werror])])
AC_SUBST([WERROR])

AC_ARG_WITH([systemdunitdir],
    [AS_HELP_STRING([--with-systemdunitdir=DIR], [where units go @<:@PREFIX/lib/systemd/system@:>@])],
    [systemdunitdir=$withval],
    [systemdunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
