# make install [PREFIX=/usr/local] [MPICC=mpicc] builds and installs the tool, the header, both
# libraries, the pkg-config file and the CMake package. MPICC= (empty) builds without MPI.
# Unless MPICC is given, `flopsheet run` also gets a library for each other MPI on the path.

PREFIX ?= /usr/local
ifeq ($(origin MPICC),undefined)
# The first compiler of each MPI, which is known by its flags.
found := $(shell IFS=:; for name in mpicc 'mpicc.*' mpiicx mpiicc; do for folder in $$PATH; do \
	for file in "$$folder"/$$name; do flags=$$("$$file" -show 2>/dev/null) && echo "$$file $$flags"; \
	done; done; done | awk '{ file = $$1; $$1 = ""; if (!seen[$$0]++) print file }')
MPICC := $(firstword $(found))
other_mpis := $(filter-out $(MPICC),$(found))
endif
PROFILE ?= release
CARGO ?= cargo
CARGO_TARGET_DIR ?= ../target

built := $(CARGO_TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
version := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../Cargo.toml)
# A shell such as dash leaves the ~ of PREFIX=~/.local alone.
prefix := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
libdir := $(DESTDIR)$(prefix)/lib
ifeq ($(shell uname -s),Darwin)
suffix := dylib
shared := libflopsheet.0.dylib
else
suffix := so
shared := libflopsheet.so.0
system_libs := -lpthread -ldl -lm
endif
mpi_libs := $(if $(MPICC),$(filter -L% -l%,$(shell "$(MPICC)" -show)))
# rsmpi is built anew when CFLAGS changes, but not when MPICC does.
mpi_mark := $(if $(MPICC),$(firstword $(shell "$(MPICC)" -show | cksum)))
fill = sed -e 's|@VERSION@|$(version)|' -e 's|@SHARED@|$(shared)|' \
	-e 's|@HAS_MPI@|$(if $(MPICC),TRUE,FALSE)|' -e 's|@LIBS@|$(strip $(mpi_libs) $(system_libs))|'

for_run := $(built)/for-run
# Any C compiler will do, and the one that built a packaged MPI is often missing.
export MPICH_CC ?= cc
export OMPI_CC ?= cc

# Only the probes gain by optimising the whole at once, and that would double the tool's build.
.PHONY: all install library
all:
	CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
		"$(CARGO)" build --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)" -p flopsheet-tool
	rm -rf "$(for_run)" && mkdir -p "$(for_run)"
	@for mpicc in $(other_mpis); do $(MAKE) library MPICC="$$mpicc" || \
		echo "flopsheet: the library for $$mpicc could not be built, and is left out" >&2; done
	$(MAKE) library MPICC="$(MPICC)"

# The empty library lets `flopsheet run` use ours with an MPI of the same ABI and another soname.
library:
	@echo 'Building flopsheet $(if $(MPICC),for the MPI of $(MPICC),without MPI)'
	MPICC="$(MPICC)" CFLAGS="$(CFLAGS) -DFLOPSHEET_MPI=$(mpi_mark)" "$(CARGO)" build --profile $(PROFILE) \
		--target-dir "$(CARGO_TARGET_DIR)" $(if $(MPICC),--features mpi)
	$(fill) packaging/flopsheet.pc.in > "$(built)/flopsheet.pc"
	$(fill) packaging/config.cmake.in > "$(built)/flopsheet-config.cmake"
	$(fill) packaging/version.cmake.in > "$(built)/flopsheet-config-version.cmake"
ifneq ($(and $(MPICC),$(system_libs)),)
	mpi=$$(objdump -p "$(built)/libflopsheet_c.so" | awk '$$1 == "NEEDED" && $$2 ~ /^libmpi/ { print $$2; exit }'); \
	[ -z "$$mpi" ] || $(CC) -shared -nostdlib -x c /dev/null -Wl,-soname,$$mpi -o "$(for_run)/empty-$$mpi"
	abi=$$(objdump -T "$(built)/libflopsheet_c.so" | grep -q ompi_mpi && echo openmpi || echo mpich); \
	cp "$(built)/libflopsheet_c.so" "$(for_run)/libflopsheet-$$abi-$(mpi_mark).so"
endif

# A program built for gprof has its own __gmon_start__, so ours is made weak.
# Under sudo there is seldom a cargo, so `make && sudo make install` installs what was built.
is_built_for_us = $(if $(shell command -v "$(CARGO)"),,$(wildcard $(built)/flopsheet.pc))
install: $(if $(is_built_for_us),,all)
	install -d "$(DESTDIR)$(prefix)/include" "$(libdir)/pkgconfig" "$(libdir)/cmake/flopsheet"
	install -m 644 include/flopsheet.h ../fortran/flopsheet.f90 "$(DESTDIR)$(prefix)/include"
	install -d "$(DESTDIR)$(prefix)/bin" "$(libdir)/flopsheet"
	install -m 755 "$(built)/flopsheet" "$(DESTDIR)$(prefix)/bin"
	find "$(for_run)" -type f -exec install -m 755 {} "$(libdir)/flopsheet" ';'
	install -m 644 "$(built)/libflopsheet_c.a" "$(libdir)/libflopsheet.a"
	-$(if $(system_libs),objcopy --weaken-symbol=__gmon_start__ "$(libdir)/libflopsheet.a")
	install -m 755 "$(built)/libflopsheet_c.$(suffix)" "$(libdir)/$(shared)"
	ln -sf $(shared) "$(libdir)/libflopsheet.$(suffix)"
	install -m 644 "$(built)/flopsheet.pc" "$(libdir)/pkgconfig"
	install -m 644 "$(built)"/flopsheet-config*.cmake "$(libdir)/cmake/flopsheet"
