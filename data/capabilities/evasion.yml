# Avoiding analysis, detection and blame.
---
rule:
  meta:
    name: check for a debugger
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck:
      - Stealth::Debugger Evasion [T1622]
    mbc:
      - Anti-Behavioral Analysis::Debugger Detection [B0001]
  features:
    - or:
      - api: CheckRemoteDebuggerPresent
      - and:
        - api: IsDebuggerPresent
        - not:
          - or:
            - api: UnhandledExceptionFilter
            - api: OutputDebugString
            - api: RaiseException
      - basic block:
        - and:
          - api: NtQueryInformationProcess
          - or:
            - number: 7 = ProcessDebugPort
            - number: 0x1E = ProcessDebugObjectHandle
      - property/read: System.Diagnostics.Debugger::IsAttached
---
rule:
  meta:
    name: check the PEB for a debugger
    namespace: evasion
    scopes: {static: basic block, dynamic: unsupported}
    att&ck:
      - Stealth::Debugger Evasion [T1622]
    mbc:
      - Anti-Behavioral Analysis::Debugger Detection::Process Environment Block BeingDebugged [B0001.035]
  features:
    - and:
      - os: windows
      - characteristic: peb access
      - offset: 2 = BeingDebugged
---
rule:
  meta:
    name: hide a thread from debuggers
    namespace: evasion
    scopes: {static: basic block, dynamic: unsupported}
    strong: true
    att&ck:
      - Stealth::Debugger Evasion [T1622]
  features:
    - and:
      - or:
        - api: NtSetInformationThread
        - api: ZwSetInformationThread
      - number: 0x11 = ThreadHideFromDebugger
---
rule:
  meta:
    name: check whether it is traced
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Debugger Evasion [T1622]
  features:
    - substring: "TracerPid"
---
rule:
  meta:
    name: trace a process, or refuse to be traced
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck:
      - Stealth::Debugger Evasion [T1622]
  features:
    - api: ptrace
---
rule:
  meta:
    name: refuse a debugger on macOS
    namespace: evasion
    scopes: {static: basic block, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Debugger Evasion [T1622]
  features:
    - and:
      - os: macos
      - api: ptrace
      - number: 31 = PT_DENY_ATTACH
---
rule:
  meta:
    name: time its own instructions
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck:
      - Stealth::Virtualization/Sandbox Evasion::Time Based Checks [T1497.003]
    mbc:
      - Anti-Behavioral Analysis::Debugger Detection::Timing/Delay Check GetTickCount [B0001.032]
  features:
    - count(mnemonic(rdtsc)): 2 or more
---
rule:
  meta:
    name: look for analysis tools
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    strong: true
    att&ck:
      - Discovery::Software Discovery::Security Software Discovery [T1518.001]
  features:
    - 3 or more:
      - string: '/ollydbg/i'
      - string: '/x64dbg/i'
      - string: '/wireshark/i'
      - string: '/procmon/i'
      - string: '/idaq/i'
      - string: '/windbg/i'
      - string: '/fiddler/i'
      - string: '/processhacker/i'
---
rule:
  meta:
    name: look for a virtual machine
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Virtualization/Sandbox Evasion::System Checks [T1497.001]
    mbc:
      - Anti-Behavioral Analysis::Virtual Machine Detection [B0009]
  features:
    - 2 or more:
      - string: '/vmware/i'
      - string: '/vbox/i'
      - string: '/qemu/i'
      - string: '/virtualbox/i'
      - string: '/vmtoolsd|vm(mouse|hgfs|3dmp|memctl)/i'
      - string: '/sbiedll/i'
---
rule:
  meta:
    name: ask the processor about a hypervisor
    namespace: evasion
    scopes: {static: basic block, dynamic: unsupported}
    att&ck:
      - Stealth::Virtualization/Sandbox Evasion::System Checks [T1497.001]
  features:
    - and:
      - mnemonic: cpuid
      - number: 0x40000000
---
rule:
  meta:
    name: patch the malware scanning interface
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    strong: true
    att&ck:
      - Defense Impairment::Disable or Modify Tools [T1685]
  features:
    - and:
      - string: "AmsiScanBuffer"
      - or:
        - api: VirtualProtect
        - api: NtProtectVirtualMemory
        - api: WriteProcessMemory
---
rule:
  meta:
    name: patch event tracing
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    strong: true
    att&ck:
      - Defense Impairment::Disable or Modify Tools [T1685]
  features:
    - and:
      - string: "EtwEventWrite"
      - or:
        - api: VirtualProtect
        - api: NtProtectVirtualMemory
        - api: WriteProcessMemory
---
rule:
  meta:
    name: turn off malware protection
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    strong: true
    att&ck:
      - Defense Impairment::Disable or Modify Tools [T1685]
    mbc:
      - Defense Evasion::Disable or Evade Security Tools [F0004]
  features:
    - or:
      - and:
        - match: set a registry value
        - or:
          - string: "DisableAntiSpyware"
          - string: "DisableRealtimeMonitoring"
      - and:
        - or:
          - match: start a process
          - match: run a shell command
        - or:
          - substring: "setenforce 0"
          - substring: "spctl --master-disable"
          - substring: "MpPreference -Disable"
---
rule:
  meta:
    name: change the firewall
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck:
      - Defense Impairment::Disable or Modify System Firewall [T1686]
  features:
    - or:
      - string: '/netsh (adv)?firewall/i'
      - string: '/iptables -[FAI]\b/'
      - string: '/ufw disable/'
---
rule:
  meta:
    name: clear event logs
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    strong: true
    att&ck:
      - Defense Impairment::Disable or Modify Tools::Clear Windows Event Logs [T1685.005]
  features:
    - or:
      - api: ClearEventLog
      - api: EvtClearLog
---
rule:
  meta:
    name: clear a shell's history
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Indicator Removal::Clear Command History [T1070.003]
  features:
    - or:
      - substring: "history -c"
      - and:
        - substring: ".bash_history"
        - or:
          - api: unlink
          - api: remove
          - api: truncate
---
rule:
  meta:
    name: delete a file
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - File System::Delete File [C0047]
  features:
    - or:
      - api: DeleteFile
      - api: unlink
      - api: unlinkat
      - api: remove
      - api: _wunlink
      - api: _unlink
      - api: System.IO.File::Delete
      - api: os::Remove
      - api: os::removeAll
---
rule:
  meta:
    name: delete its own file
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Indicator Removal::File Deletion [T1070.004]
    mbc:
      - Defense Evasion::Self Deletion [F0007]
  features:
    - or:
      - and:
        - substring: "/proc/self/exe"
        - api: readlink
        - or:
          - api: unlink
          - api: remove
      - and:
        - api: GetModuleFileName
        - string: '/\/c .{0,300}\bdel /i'
---
rule:
  meta:
    name: set a file's times
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck:
      - Stealth::Indicator Removal::Timestomp [T1070.006]
  features:
    - or:
      - api: SetFileTime
      - api: utime
      - api: utimes
      - api: utimensat
      - api: futimens
      - api: futimes
      - api: System.IO.File::SetLastWriteTime
      - api: System.IO.File::SetCreationTime
      - api: os::Chtimes
---
rule:
  meta:
    name: hide a file
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Hide Artifacts::Hidden Files and Directories [T1564.001]
  features:
    - or:
      - basic block:
        - and:
          - api: SetFileAttributes
          - or:
            - number: 2 = HIDDEN
            - number: 6 = HIDDEN | SYSTEM
      - basic block:
        - and:
          - api: chflags
          - number: 0x8000 = UF_HIDDEN
---
rule:
  meta:
    name: change a file's permissions
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck:
      - Defense Impairment::File and Directory Permissions Modification [T1222]
  features:
    - or:
      - api: chmod
      - api: fchmod
      - api: fchmodat
      - api: SetFileSecurity
      - api: SetNamedSecurityInfo
---
rule:
  meta:
    name: pass for a kernel thread
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    strong: true
    att&ck:
      - Stealth::Masquerading::Masquerade Task or Service [T1036.004]
  features:
    - and:
      - api: prctl
      - string: '/^\[?(kworker|kthreadd|ksoftirqd)/'
---
rule:
  meta:
    name: remove the quarantine mark
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Defense Impairment::Subvert Trust Controls::Gatekeeper Bypass [T1553.001]
  features:
    - and:
      - substring: "com.apple.quarantine"
      - or:
        - api: removexattr
        - api: fremovexattr
        - match: run a shell command
---
rule:
  meta:
    name: be packed by a known packer
    namespace: evasion
    scopes: {static: file, dynamic: unsupported}
    att&ck:
      - Stealth::Obfuscated Files or Information::Software Packing [T1027.002]
    mbc:
      - Anti-Static Analysis::Software Packing [F0001]
  features:
    - or:
      - section: UPX0
      - section: UPX1
      - section: .aspack
      - section: .themida
      - section: .vmp0
      - section: .MPRESS1
      - section: .petite
      - section: .enigma1
---
rule:
  meta:
    name: hide its flow behind a dispatcher
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Obfuscated Files or Information [T1027]
  features:
    - characteristic: flattened flow
---
rule:
  meta:
    name: mislead with tests that always come out the same
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Obfuscated Files or Information [T1027]
  features:
    - characteristic: opaque predicates
---
rule:
  meta:
    name: disguise arithmetic as bit operations
    namespace: evasion
    scopes: {static: function, dynamic: unsupported}
    telling: true
    att&ck:
      - Stealth::Obfuscated Files or Information [T1027]
  features:
    - characteristic: mixed boolean arithmetic
