; The Windows installer. packaging/windows/build defines VERSION, NUMBERS, FILES, ICON and OUTPUT.
; Silently: setup.exe /S [/FIREWALL] [/D=FOLDER]

Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include Sections.nsh

!define NAME "MADS Studio"
!define PROGRAM "$INSTDIR\bin\mads-studio.exe"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\${NAME}"
!define CLASSES "Software\Classes"
; The window writes this key before its first notification.
!define NOTIFIER "${CLASSES}\AppUserModelId\org.mads-studio.Studio"
!define BAG_TYPE "MADSStudio.bag"
!define APPLICATION "${CLASSES}\Applications\mads-studio.exe"

Name "${NAME}"
OutFile "${OUTPUT}"
BrandingText "${NAME} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

VIProductVersion "${NUMBERS}.0"
VIAddVersionKey ProductName "${NAME}"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "${NAME} Setup"
VIAddVersionKey LegalCopyright "The ${NAME} contributors"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_COMPONENTSPAGE_SMALLDESC
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${NAME} will be removed. Your settings, keys, recordings and preferences stay."
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing. It is never ended here: agents may depend on it.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "$INSTDIR\bin\${FILE}"
    ClearErrors
    FileOpen $0 "$INSTDIR\bin\${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${FILE} is running. Close it, then choose Retry." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Abort "${FILE} is running."
    ${EndIf}
  ${Loop}
!macroend

!macro WaitUntilAllClosed
  !insertmacro WaitUntilClosed mads-studio.exe
  !insertmacro WaitUntilClosed mads-broker.exe
  !insertmacro WaitUntilClosed mads-inspect.exe
!macroend

!macro Offer EXTENSION
  WriteRegStr HKCU "${APPLICATION}\SupportedTypes" ".${EXTENSION}" ""
  WriteRegStr HKCU "${CLASSES}\.${EXTENSION}\OpenWithList\mads-studio.exe" "" ""
!macroend

!macro Withdraw EXTENSION
  DeleteRegKey HKCU "${CLASSES}\.${EXTENSION}\OpenWithList\mads-studio.exe"
!macroend

!macro ForEachOtherType ACTION
  !insertmacro ${ACTION} csv
  !insertmacro ${ACTION} jsonl
  !insertmacro ${ACTION} mcap
  !insertmacro ${ACTION} parquet
  !insertmacro ${ACTION} tsv
!macroend

!define NETSH_RULE "netsh advfirewall firewall"
!define DELETE_RULES `${NETSH_RULE} delete rule name="${NAME}"`
!define ADD_RULE `${NETSH_RULE} add rule name="${NAME}" dir=in action=allow profile=private,domain`

; Only this step asks for an administrator. It sets the error flag if that is refused.
!macro AsAdministrator COMMANDS
  ClearErrors
  ExecShellWait runas "$SYSDIR\cmd.exe" `/d /c cd /d "$SYSDIR" & ${COMMANDS}` SW_HIDE
!macroend

!macro TellExplorerOfFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section "${NAME}" Programs
  SectionIn RO
  !insertmacro WaitUntilAllClosed
  SetOutPath "$INSTDIR"
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  ; This is the folder that the shortcut starts in.
  SetOutPath "$PROFILE"
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${PROGRAM}"

  WriteRegStr HKCU "${CLASSES}\${BAG_TYPE}" "" "MADS recording"
  WriteRegStr HKCU "${CLASSES}\${BAG_TYPE}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\${BAG_TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
  ; This offers the program without taking .bag away from another, such as a viewer of ROS bags.
  WriteRegStr HKCU "${CLASSES}\.bag\OpenWithProgids" "${BAG_TYPE}" ""
  ; These are listed under Open with, and keep their own program, name and icon.
  WriteRegStr HKCU "${APPLICATION}" FriendlyAppName "${NAME}"
  WriteRegStr HKCU "${APPLICATION}\shell\open\command" "" '"${PROGRAM}" "%1"'
  !insertmacro ForEachOtherType Offer
  !insertmacro TellExplorerOfFileTypes

  WriteRegStr HKCU "${ENTRY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "${PROGRAM},0"
  WriteRegStr HKCU "${ENTRY}" Publisher "The ${NAME} contributors"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
  SectionGetSize ${Programs} $0
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize $0
SectionEnd

Section /o "Firewall rule" Firewall
  !insertmacro AsAdministrator `${DELETE_RULES} & ${ADD_RULE} program="${PROGRAM}" & ${ADD_RULE} program="$INSTDIR\bin\mads-broker.exe" & ${ADD_RULE} program="$INSTDIR\bin\mads-inspect.exe"`
  ${If} ${Errors}
    MessageBox MB_ICONEXCLAMATION "The firewall rule was not added, since that needs an administrator. Agents on this computer can still connect." /SD IDOK
  ${Else}
    WriteRegDWORD HKCU "${ENTRY}" FirewallRule 1
  ${EndIf}
SectionEnd

!insertmacro MUI_FUNCTION_DESCRIPTION_BEGIN
  !insertmacro MUI_DESCRIPTION_TEXT ${Programs} "The window, the broker and the inspector, for this user only."
  !insertmacro MUI_DESCRIPTION_TEXT ${Firewall} "Lets agents on other computers connect, on private and domain networks. Needs an administrator."
!insertmacro MUI_FUNCTION_DESCRIPTION_END

Function .onInit
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 /FIREWALL $1
  ${IfNot} ${Errors}
    !insertmacro SelectSection ${Firewall}
  ${EndIf}
FunctionEnd

Section Uninstall
  !insertmacro WaitUntilAllClosed
  ReadRegDWORD $0 HKCU "${ENTRY}" FirewallRule
  ${If} $0 = 1
    !insertmacro AsAdministrator `${DELETE_RULES}`
  ${EndIf}

  ; Each file by its name, since the user may keep settings and keys in this folder.
  Delete "${PROGRAM}"
  Delete "$INSTDIR\bin\mads-broker.exe"
  Delete "$INSTDIR\bin\mads-inspect.exe"
  Delete "$INSTDIR\LICENSE-APACHE"
  Delete "$INSTDIR\LICENSE-MIT"
  Delete "$INSTDIR\THIRD-PARTY.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR\bin"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${NAME}.lnk"

  DeleteRegKey HKCU "${CLASSES}\${BAG_TYPE}"
  DeleteRegValue HKCU "${CLASSES}\.bag\OpenWithProgids" "${BAG_TYPE}"
  !insertmacro ForEachOtherType Withdraw
  DeleteRegKey HKCU "${APPLICATION}"
  DeleteRegKey HKCU "${NOTIFIER}"
  DeleteRegKey HKCU "${ENTRY}"
  !insertmacro TellExplorerOfFileTypes
SectionEnd
