package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// store keeps Karpenter's run on one workload, as NAME.run.json and NAME.plan.json. Without a folder it keeps nothing.
type store struct {
	folder, name string
	conditions
}

// conditions must be the same for a stored run to stand in for a new one.
type conditions struct {
	InputSHA256  string  `json:"inputSha256"`
	LimitSeconds float64 `json:"limitSeconds"`
}

type record struct {
	conditions
	run
}

func newStore(folder, name, workload, catalog string, limit time.Duration) (store, error) {
	hash := sha256.New()
	for _, path := range []string{workload, filepath.Join(catalog, "instance_types.csv"), filepath.Join(catalog, "offerings.csv")} {
		text, err := os.ReadFile(path)
		if err != nil {
			return store{}, err
		}
		hash.Write(text)
	}
	return store{folder, name, conditions{fmt.Sprintf("%x", hash.Sum(nil)), limit.Seconds()}}, nil
}

func (s store) path(part string) string { return filepath.Join(s.folder, s.name+"."+part+".json") }

// load returns nil if no run is stored for these conditions and this many cores.
func (s store) load() (*run, error) {
	if s.folder == "" {
		return nil, nil
	}
	text, err := os.ReadFile(s.path("run"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var r record
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", s.path("run"), err)
	}
	if r.conditions != s.conditions || r.Cores != runtime.NumCPU() {
		return nil, nil
	}
	r.plan, err = os.ReadFile(s.path("plan"))
	return &r.run, err
}

func (s store) save(r run) error {
	if s.folder == "" {
		return nil
	}
	text, err := json.MarshalIndent(record{s.conditions, r}, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.folder, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(s.path("plan"), r.plan, 0o644); err != nil {
		return err
	}
	return os.WriteFile(s.path("run"), append(text, '\n'), 0o644)
}
