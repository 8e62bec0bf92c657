// Install-c builds the C library that the module calls, and installs it where cgo finds it. From your module's folder:
//
//	go run stowage.dev/stowage/cmd/install-c
//
// Go fetches only the module's folder of the repository. So this fetches the rest of the same commit, installs the Debian
// packages that the build lacks, and builds with CMake. It uses sudo where it has to.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	module       = "stowage.dev/stowage"
	folder       = "bindings/go" // of the module, in its repository
	systemPrefix = "/usr/local"  // which pkg-config and the loader search by themselves
)

var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

func main() {
	prefix := flag.String("prefix", systemPrefix, "where to install")
	flag.Usage = func() {
		log.Print("usage: install-c [-prefix FOLDER] [-- CMAKE_OPTION...]")
		flag.PrintDefaults()
	}
	log.SetFlags(0)
	flag.Parse()
	if err := install(*prefix, flag.Args()); err != nil {
		log.Fatal("install-c: ", err)
	}
}

func install(prefix string, options []string) error {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "stowage-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	source, steps, err := locate(work)
	if err != nil {
		return err
	}

	build := filepath.Join(source, "build", "install-c")
	var asOwner []string
	if !writable(prefix) {
		asOwner = []string{"sudo"}
	}
	steps = append(steps,
		[]string{filepath.Join(source, "dev"), "setup", "build"},
		append([]string{"cmake", "-S", source, "-B", build, "--preset", "release", "--log-level", "WARNING",
			"-DCMAKE_INSTALL_PREFIX=" + prefix, "-DCMAKE_INSTALL_LIBDIR=lib",
			"-DSTOWAGE_BUILD_CLI=OFF", "-DSTOWAGE_WARNINGS_AS_ERRORS=OFF"}, options...),
		[]string{"cmake", "--build", build, "--target", "stowage_c", "stowage_c_static"},
		slices.Concat(asOwner, []string{"cmake", "--install", build, "--component", "c"}))
	if prefix == systemPrefix {
		steps = append(steps, slices.Concat(asOwner, []string{"/sbin/ldconfig", prefix + "/lib"}))
	}
	for _, step := range steps {
		command := exec.Command(step[0], step[1:]...)
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stderr, os.Stderr
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(step[0]), err)
		}
	}
	if prefix != systemPrefix {
		lib := "'" + strings.ReplaceAll(prefix, "'", `'\''`) + "/lib'"
		fmt.Printf("export PKG_CONFIG_PATH=%s/pkgconfig LD_LIBRARY_PATH=%s\n", lib, lib)
	}
	return nil
}

// locate gives the checkout that the module is in, or else the steps that put its commit into scratch.
func locate(scratch string) (source string, steps [][]string, _ error) {
	list := exec.Command("go", "list", "-m", "-json", module)
	list.Stderr = os.Stderr
	text, err := list.Output()
	if err != nil {
		return "", nil, fmt.Errorf("go list: %w", err)
	}
	var found struct {
		Dir     string
		Replace struct{ Path, Version string }
	}
	if err := json.Unmarshal(text, &found); err != nil {
		return "", nil, err
	}
	if found.Replace.Version == "" && strings.HasSuffix(found.Dir, "/"+folder) {
		return filepath.Join(found.Dir, "..", ".."), nil, nil
	}
	repository, inFolder := strings.CutSuffix(found.Replace.Path, "/"+folder)
	if !inFolder {
		return "", nil, fmt.Errorf("go.mod must replace %s by the folder %s of a git repository or a checkout", module, folder)
	}
	revision := "refs/tags/" + folder + "/" + found.Replace.Version
	if commit := pseudoVersion.FindStringSubmatch(found.Replace.Version); commit != nil {
		revision = commit[1]
	}
	return scratch, [][]string{
		{"git", "clone", "--quiet", "--no-checkout", "https://" + repository, scratch},
		{"git", "-C", scratch, "switch", "--quiet", "--detach", revision},
	}, nil
}

func writable(prefix string) bool {
	if os.MkdirAll(prefix, 0o755) != nil {
		return false
	}
	trial, err := os.MkdirTemp(prefix, "")
	return err == nil && os.Remove(trial) == nil
}
